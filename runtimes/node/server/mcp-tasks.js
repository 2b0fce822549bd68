// The work function as a task of MCP's Tasks extension, in the SDK's own store.
import { messageOf } from '../control.js';
import { importIfExported } from '../optional.js';
import { inputRequests, readAnswer } from './mcp-tools.js';
import { textResult } from './mcp-toolset.js';
import { validate } from './work.js';

/** @import { CallToolResult, ServerContext } from '@modelcontextprotocol/server' */
/** @import { TaskHandle, TasksExtension } from '@modelcontextprotocol/server/ext/tasks' */
/** @import { Job, Worker } from './work.js' */

/**
 * @typedef {object} Tasks
 * @property {TasksExtension} extension
 * @property {(context: ServerContext) => boolean} wanted Tells whether a request declares the extension.
 * @property {(job: Job, context: ServerContext) => Promise<CallToolResult>} start
 */

/**
 * Returns nothing for an SDK from before the extension. The server then does not offer it.
 * @param {Worker} worker
 * @returns {Promise<Tasks | undefined>}
 */
export async function loadTasks(worker) {
  const sdk = await importIfExported(import('@modelcontextprotocol/server/ext/tasks'));
  if (!sdk) return undefined;
  const store = new sdk.InMemoryTaskStore();
  const extension = new sdk.TasksExtension(store);
  return {
    extension,
    wanted: sdk.declaresTasksExtension,
    async start(job, context) {
      validate(job);
      const task = await extension.create(context);
      setImmediate(run, worker, job, store.handle(task.taskId)); // after the reply
      return task;
    },
  };
}

/**
 * @param {Worker} worker
 * @param {Job} job
 * @param {TaskHandle} task
 */
async function run(worker, job, task) {
  const ask = async () => readAnswer(await task.requireInput(inputRequests()));
  try {
    await task.complete(textResult(await worker.work(job, { signal: task.signal, ask })));
  } catch (error) {
    if (!task.signal.aborted) await task.complete({ ...textResult(messageOf(error)), isError: true });
  }
}
