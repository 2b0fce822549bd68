// The official MCP client.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { importIfExported } from '../optional.js';
import { Failure } from './failure.js';
import { readStatus } from './jobs.js';
import { PipeTransport } from './mcp-pipes.js';

/** @import { CallToolResult } from '@modelcontextprotocol/client' */
/** @import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks' */
/** @import { Protocol } from './host.js' */
/** @import { Client as Calls } from './operation.js' */

export const packages = ['@modelcontextprotocol/client'];

/** The SDK would give up on a call after a minute. This is the longest time that a timer takes. */
const timeout = 2 ** 31 - 1;

/** Like every client of bench, this one never retries. */
const reconnectionOptions = {
  maxRetries: 0,
  initialReconnectionDelay: 0,
  maxReconnectionDelay: 0,
  reconnectionDelayGrowFactor: 1,
};

/** @type {Protocol['connect']} */
export async function connect({ url, options }, link, setup) {
  const wantsTasks = options?.tasks === 'extension';
  const sdk = wantsTasks ? await importIfExported(import('@modelcontextprotocol/client/ext/tasks')) : undefined;
  const tasks = sdk && new sdk.TasksClientExtension();
  const mode = options?.version === '2025-11-25' ? 'legacy' : 'auto';
  const client = new Client(
    { name: 'wirecost', version: '1' },
    { versionNegotiation: { mode }, extensions: tasks && [tasks] },
  );
  const web = url && new StreamableHTTPClientTransport(new URL(url), { fetch: link.fetch, reconnectionOptions });
  await client.connect(web || new PipeTransport(link), { signal: setup });
  await client.listTools(undefined, { signal: setup });

  /**
   * @param {string} name
   * @param {Record<string, unknown>} input
   * @param {AbortSignal} signal
   * @param {() => void} [onprogress]
   */
  const callTool = async (name, input, signal, onprogress) =>
    textOf(await client.callTool({ name, arguments: input }, { signal, timeout, onprogress }));

  /** @type {Calls} */
  const calls = {
    revision: client.getNegotiatedProtocolVersion() ?? '',
    lacks: wantsTasks && !tasks ? { polling: 'this version of the SDK has no Tasks extension' } : {},
    call: async (job, signal) => ({ completed: true, result: await callTool('work', job, signal) }),
    start: async (job, signal, webhook) => readStatus(JSON.parse(await callTool('start', { ...job, webhook }, signal))),
    status: async (job, signal) => readStatus(JSON.parse(await callTool('status', { job }, signal))),
    callback: (body) => readStatus(JSON.parse(body)),
    async stream(job, signal, emit) {
      emit({ completed: true, result: await callTool('work', job, signal, () => emit({})) });
      if (!web) link.counts.events++; // on pipes nothing else tells this result from a single reply
    },
    async close() {
      if (web) await web.terminateSession();
      await client.close();
    },
  };
  return tasks ? { ...calls, ...taskCalls(tasks) } : calls;
}

/**
 * Polls through the Tasks extension. The SDK's client declares the extension on every call, so
 * bench uses such a client for polling alone.
 * @param {TasksClientExtension} tasks
 * @returns {Pick<Calls, 'start' | 'status'>}
 */
function taskCalls(tasks) {
  return {
    async start(job, signal) {
      const outcome = await tasks.callTool({ name: 'work', arguments: job }, { signal, timeout });
      if (outcome.kind === 'task') return { id: outcome.task.taskId };
      return { completed: true, result: textOf(outcome.result) };
    },
    async status(id, signal) {
      const task = await tasks.get(id, { signal, timeout });
      if (task.status === 'working') return { id: task.taskId };
      if (task.status !== 'completed') throw new Failure('job_failed', `the task is ${task.status}`);
      return { id: task.taskId, completed: true, result: textOf(/** @type {CallToolResult} */ (task.result)) };
    },
  };
}

/** @param {CallToolResult} result */
function textOf({ content, isError }) {
  const text = content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  if (isError) throw new Failure('job_failed', `the tool reported an error: ${text}`);
  return text;
}
