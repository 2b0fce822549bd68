// The process around an official client. It does whole operations for bench, many at once.
import { setTimeout as sleep } from 'node:timers/promises';
import { cpuTime, hello } from '../control.js';
import { describeFailure } from './failure.js';
import { Link } from './link.js';
import { perform } from './operation.js';
import { Receiver } from './receiver.js';

/** @import { Control, Credentials } from '../control.js' */
/** @import { Client, Operation } from './operation.js' */

/**
 * @typedef {object} Config
 * @property {Record<string, string | undefined> | null} options
 * @property {string} url Is empty when the server is on standard input and output.
 * @property {Record<string, string> | null} headers
 * @property {Credentials | null} tls
 * @property {boolean} push
 */

/**
 * @typedef {object} Request
 * @property {number} id
 * @property {{ timeout_ns: number, webhook_url: string }} [connect]
 * @property {Operation} [operation]
 * @property {boolean} [counts]
 * @property {boolean} [close]
 */

/**
 * @typedef {object} Protocol
 * @property {string[]} packages The packages that it rests on, with its SDK first.
 * @property {(config: Config, link: Link, signal: AbortSignal) => Promise<Client>} connect
 */

/** An SDK can hand over a result before it has read the reply's end. The counts wait this long for that. */
const DRAIN_MS = 1000;

/**
 * Answers bench until it has gone.
 * @param {Control} control
 * @param {Protocol} protocol
 */
export async function runClient(control, protocol) {
  /** @type {Config} */
  const config = JSON.parse((await control.lines.next()).value);
  const link = new Link(config);
  const receiver = new Receiver(link);
  control.send(hello(config.push ? await receiver.listen(config.tls) : '', protocol.packages));

  /** @type {Client} */
  let client;
  /**
   * @param {Request} request
   * @returns {Promise<object>}
   */
  async function answer({ id, connect, operation, close }) {
    if (operation) {
      link.reuse = operation.reuse;
      return within(operation.timeout_ns, (signal) => perform(client, receiver, id, operation, signal));
    }
    if (connect) {
      receiver.url = connect.webhook_url;
      client = await within(connect.timeout_ns, (signal) => protocol.connect(config, link, signal));
      return { revision: client.revision, lacks: client.lacks };
    }
    if (close) {
      await client?.close?.();
      return {};
    }
    for (let waited = 0; link.unfinished > 0 && waited < DRAIN_MS; waited++) await sleep(1);
    return { counts: link.counts, cpu_ns: cpuTime() };
  }

  for await (const line of control.lines) {
    /** @type {Request} */
    const request = JSON.parse(line);
    void answer(request)
      .catch((error) => ({ failure: describeFailure(error) }))
      // The reply waits for the event loop, so that writing it delays no operation that is about to end.
      .then((reply) => setImmediate(control.send, { id: request.id, ...reply }));
  }
}

/**
 * Runs a function with a signal that aborts after a time. Each SDK reports an abort in its own
 * way, so the error is then replaced by the signal's.
 * @template Result
 * @param {number} nanoseconds
 * @param {(signal: AbortSignal) => Promise<Result>} run
 */
async function within(nanoseconds, run) {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), nanoseconds / 1e6);
  try {
    return await run(stop.signal);
  } catch (error) {
    throw stop.signal.aborted ? stop.signal.reason : error;
  } finally {
    clearTimeout(timer);
  }
}
