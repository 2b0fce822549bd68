// The work function and the job table as MCP tools.
import { inputRequired, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { JobTable } from './jobs.js';
import { catalogAdder } from './mcp-catalog.js';
import { Asked, QUESTION } from './work.js';

/** @import { CallToolResult, InputRequiredResult, ServerContext } from '@modelcontextprotocol/server' */
/** @import { Status } from './jobs.js' */
/** @import { Catalog } from './mcp-catalog.js' */
/** @import { Tasks } from './mcp-tasks.js' */
/** @import { Job, Worker } from './work.js' */

const job = z.object({
  text: z.string(),
  work_ms: z.int().optional(),
  steps: z.int().optional(),
  ask: z.boolean().optional(),
});
const order = job.extend({ webhook: z.object({ url: z.string(), token: z.string() }).optional() });
const ref = z.object({ job: z.string(), answer: z.string().optional() });
const form = z.object({ answer: z.string() });
const filledForm = z.object({ answer: z.object({ action: z.literal('accept'), content: form }) });

// No tool has an output schema: each result would then be sent twice.
const workTool = { description: 'Do a job and return its result.', inputSchema: job };
const startTool = { description: 'Start a job and return at once.', inputSchema: order };
const statusTool = { description: 'Tell how a job stands.', inputSchema: ref };
const cancelTool = { description: 'Stop a job.', inputSchema: ref };
const answerTool = { description: "Answer a job's question.", inputSchema: ref };

/**
 * Returns what makes a server. Without sessions the SDK wants a new one for each request, so
 * all that can be shared is made once.
 * @param {Worker} worker
 * @param {Tasks} [tasks]
 * @param {Catalog} [catalog]
 * @returns {() => McpServer}
 */
export function serverFactory(worker, tasks, catalog) {
  const addCatalog = catalog && catalogAdder(catalog);
  /** @param {string} tool */
  const has = (tool) => !catalog?.omit.includes(tool);
  const table = new JobTable(worker);
  const options = { capabilities: { tools: { listChanged: false } }, extensions: tasks && [tasks.extension] };
  return () => {
    const server = new McpServer({ name: 'wirecost', version: '1' }, options);
    server.registerTool('work', workTool, (input, context) =>
      tasks?.wanted(context) ? tasks.start(input, context) : work(worker, input, context),
    );
    if (has('start')) server.registerTool('start', startTool, (input) => statusResult(table.start(input)));
    if (has('status')) server.registerTool('status', statusTool, (input) => statusResult(table.status(input)));
    if (has('cancel')) server.registerTool('cancel', cancelTool, (input) => statusResult(table.cancel(input)));
    if (has('answer')) server.registerTool('answer', answerTool, (input) => statusResult(table.answer(input)));
    addCatalog?.(server);
    return server;
  };
}

/**
 * A question ends the call. The client then calls again with the answer, and the job begins again.
 * @param {Worker} worker
 * @param {Job} input
 * @param {ServerContext} context
 * @returns {Promise<CallToolResult | InputRequiredResult>}
 */
async function work(worker, input, { mcpReq: request }) {
  const progressToken = request._meta?.progressToken;
  let progress;
  if (progressToken !== undefined) {
    let sent = 0;
    /** @param {string} message */
    const report = (message) =>
      request.notify({ method: 'notifications/progress', params: { progressToken, progress: ++sent, message } });
    await report('submitted');
    await report('working');
    progress = () => report('working');
  }
  const ask = () => {
    if (!request.inputResponses?.answer) throw new Asked();
    return readAnswer(request.inputResponses);
  };
  try {
    return textResult(await worker.work(input, { signal: request.signal, progress, ask }));
  } catch (error) {
    if (error instanceof Asked) return inputRequired({ inputRequests: inputRequests() });
    throw error;
  }
}

export function inputRequests() {
  return { answer: inputRequired.elicit({ message: QUESTION, requestedSchema: form }) };
}

/** @param {unknown} responses */
export function readAnswer(responses) {
  const { data } = filledForm.safeParse(responses);
  if (!data) throw new Error('the question was not answered');
  return data.answer.content.answer;
}

/**
 * @param {string} text
 * @returns {CallToolResult}
 */
export function textResult(text) {
  return { content: [{ type: 'text', text }] };
}

/** @param {Status} status */
function statusResult(status) {
  return textResult(JSON.stringify(status));
}
