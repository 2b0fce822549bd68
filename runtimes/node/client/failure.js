// Gives every error one of the kinds in arms/failure.go.
import { messageOf } from '../control.js';

const LONGEST_MESSAGE = 2048;

export class Failure extends Error {
  /**
   * @param {string} kind
   * @param {string} message
   * @param {number} [status] The HTTP status behind the failure.
   */
  constructor(kind, message, status = 0) {
    super(message.slice(0, LONGEST_MESSAGE));
    this.kind = kind;
    this.status = status;
  }
}

/** @type {[RegExp, string][]} The kinds of the codes that Node and its fetch put on errors. */
const KINDS = [
  [/^(EMFILE|ENFILE|EADDRNOTAVAIL)$/, 'driver_limits'],
  [/^ECONNREFUSED$/, 'unreachable'],
  [/CERT|^ERR_SSL|^ERR_TLS/, 'tls'],
  [/^(ECONNRESET|EPIPE|UND_ERR_SOCKET|CONNECTION_CLOSED)$/, 'connection'],
];

/**
 * The SDKs wrap the errors that they meet, so this looks through the whole chain of causes.
 * @param {unknown} error
 * @returns {{ kind: string, status?: number, message: string }}
 */
export function describeFailure(error) {
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    const { name, message } = cause;
    if (cause instanceof Failure) return { kind: cause.kind, status: cause.status, message };
    if (name === 'AbortError') return { kind: 'timeout', message: 'no complete reply in time' };
    const code = 'code' in cause ? cause.code : undefined;
    if (typeof code === 'number') return { kind: 'rpc_error', message: `error ${code}: ${message}` };
    const known = KINDS.find(([pattern]) => pattern.test(String(code)));
    if (known) return { kind: known[1], message };
  }
  const message = `the official client could not use the reply: ${messageOf(error)}`;
  return { kind: 'malformed', message: message.slice(0, LONGEST_MESSAGE) };
}
