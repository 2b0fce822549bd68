// The calls of the tools, which are the same for both lines of the official MCP client.
import { Failure } from './failure.js';
import { readStatus } from './jobs.js';

/** @import { Link } from './link.js' */
/** @import { Client } from './operation.js' */

/** @typedef {{ content: { type: string, text?: string }[], isError?: boolean }} Result */

/**
 * @callback CallTool
 * @param {{ name: string, arguments: Record<string, unknown> }} call
 * @param {{ signal: AbortSignal, timeout: number, onprogress?: () => void }} options
 * @returns {Promise<Result>}
 */

/** The SDK would give up on a call after a minute. This is the longest time that a timer takes. */
export const timeout = 2 ** 31 - 1;

/** Like every client of bench, this one never retries. */
export const reconnectionOptions = {
  maxRetries: 0,
  initialReconnectionDelay: 0,
  maxReconnectionDelay: 0,
  reconnectionDelayGrowFactor: 1,
};

/**
 * @param {CallTool} send
 * @param {Link} link
 * @param {boolean} onPipes
 * @returns {Pick<Client, 'call' | 'start' | 'status' | 'callback' | 'stream'>}
 */
export function toolCalls(send, link, onPipes) {
  /**
   * @param {string} name
   * @param {Record<string, unknown>} input
   * @param {AbortSignal} signal
   * @param {() => void} [onprogress]
   */
  const callTool = async (name, input, signal, onprogress) =>
    textOf(await send({ name, arguments: input }, { signal, timeout, onprogress }));
  return {
    call: async (job, signal) => ({ completed: true, result: await callTool('work', job, signal) }),
    start: async (job, signal, webhook) => readStatus(JSON.parse(await callTool('start', { ...job, webhook }, signal))),
    status: async (job, signal) => readStatus(JSON.parse(await callTool('status', { job }, signal))),
    callback: (body) => readStatus(JSON.parse(body)),
    async stream(job, signal, emit) {
      emit({ completed: true, result: await callTool('work', job, signal, () => emit({})) });
      if (onPipes) link.counts.events++; // on pipes nothing else tells this result from a single reply
    },
  };
}

/** @param {Result} result */
export function textOf({ content, isError }) {
  const text = content.flatMap((part) => part.text ?? []).join('\n');
  if (isError) throw new Failure('job_failed', `the tool reported an error: ${text}`);
  return text;
}
