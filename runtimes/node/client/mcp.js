// The official MCP client.
import { Client, ReadBuffer, serializeMessage, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { importIfExported } from '../optional.js';
import { Failure } from './failure.js';
import { reconnectionOptions, textOf, timeout, toolCalls } from './mcp-calls.js';
import { PipeTransport } from './mcp-pipes.js';

/** @import { CallToolResult } from '@modelcontextprotocol/client' */
/** @import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks' */
/** @import { Protocol } from './host.js' */
/** @import { Client as Calls } from './operation.js' */

export const packages = ['@modelcontextprotocol/client'];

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
  await client.connect(web || new PipeTransport(link, { ReadBuffer, serializeMessage }), { signal: setup });
  await client.listTools(undefined, { signal: setup });

  /** @type {Calls} */
  const calls = {
    revision: client.getNegotiatedProtocolVersion() ?? '',
    lacks: wantsTasks && !tasks ? { polling: 'this version of the SDK has no Tasks extension' } : {},
    ...toolCalls((call, settings) => client.callTool(call, settings), link, !web),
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
