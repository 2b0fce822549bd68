// Bare JSON-RPC has no SDK. Its client is Node's fetch, which both SDKs use.
import { createParser } from 'eventsource-parser';
import { Failure } from './failure.js';
import { readStatus } from './jobs.js';

/** @import { Status } from '../server/jobs.js' */
/** @import { Protocol } from './host.js' */

/** @type {string[]} */
export const packages = [];

const headers = { 'Content-Type': 'application/json' };

/** @type {Protocol['connect']} */
export async function connect({ url }, link) {
  let lastID = 0;
  /**
   * Sends a request, and returns the reply with what reads each of its messages.
   * @param {string} method
   * @param {object} params
   * @param {AbortSignal} signal
   */
  async function post(method, params, signal) {
    const id = ++lastID;
    const body = JSON.stringify({ jsonrpc: '2.0', id, method, params });
    const response = await link.fetch(url, { method: 'POST', headers, body, signal });
    return { response, read: (/** @type {string} */ message) => resultOf(message, id) };
  }
  /** @type {(...call: Parameters<typeof post>) => Promise<Status>} */
  const ask = async (method, params, signal) => {
    const { response, read } = await post(method, params, signal);
    return read(await response.text());
  };

  return {
    revision: '2.0',
    call: async (job, signal) => ({ completed: true, result: (await ask('work', job, signal)).text }),
    start: async (job, signal, webhook) => readStatus(await ask('start', { ...job, webhook }, signal)),
    status: async (job, signal) => readStatus(await ask('status', { job }, signal)),
    callback: (body) => readStatus(JSON.parse(body)),
    async stream(job, signal, emit) {
      const { response, read } = await post('stream', job, signal);
      const parser = createParser({ onEvent: ({ data }) => emit(readStatus(read(data))) });
      const decoder = new TextDecoder();
      for await (const chunk of response.body ?? []) parser.feed(decoder.decode(chunk, { stream: true }));
    },
  };
}

/**
 * @param {string} message
 * @param {number} id
 * @returns {Status}
 */
function resultOf(message, id) {
  const reply = JSON.parse(message);
  if (reply.error) throw new Failure('rpc_error', `JSON-RPC error ${reply.error.code}: ${reply.error.message}`);
  if (reply.id !== id) throw new Failure('wrong_id', `the reply to request ${id} has another id`);
  return reply.result;
}
