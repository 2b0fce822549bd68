/** @import { JSONRPCMessage, Transport } from '@modelcontextprotocol/client' */
/** @import { Link } from './link.js' */

/**
 * The reader and the writer of either line of the SDK.
 * @typedef {object} Framing
 * @property {new (limits: { maxBufferSize: number }) => { append(chunk: Buffer): void, readMessage(): any }} ReadBuffer
 * @property {(message: any) => string} serializeMessage
 */

const MAX_REPLY_BYTES = 128 * 1024 * 1024;

/**
 * MCP on this process's standard input and output, which bench has joined to the server's. The
 * SDK's stdio transport insists on starting the server itself. This one uses the same reader and writer.
 * @implements {Transport}
 */
export class PipeTransport {
  /** @type {Transport['onmessage']} */
  onmessage;
  /** @type {Transport['onclose']} */
  onclose;
  #counts;
  #framing;

  /**
   * @param {Link} link
   * @param {Framing} framing
   */
  constructor(link, framing) {
    this.#framing = framing;
    this.#counts = link.counts;
  }

  async start() {
    const buffer = new this.#framing.ReadBuffer({ maxBufferSize: MAX_REPLY_BYTES });
    process.stdin.on('end', () => this.onclose?.());
    process.stdin.on('data', (/** @type {Buffer} */ chunk) => {
      this.#counts.response_body_bytes += chunk.length;
      buffer.append(chunk);
      for (let message = buffer.readMessage(); message; message = buffer.readMessage()) {
        this.#counts.response_body_bytes--; // the line's end
        if ('method' in message && message.method === 'notifications/progress') this.#counts.events++;
        this.onmessage?.(message);
      }
    });
  }

  /** @param {JSONRPCMessage} message */
  async send(message) {
    const line = this.#framing.serializeMessage(message);
    this.#counts.round_trips++;
    this.#counts.request_body_bytes += Buffer.byteLength(line) - 1;
    process.stdout.write(line);
  }

  async close() {
    this.onclose?.();
  }
}
