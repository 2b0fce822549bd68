// The work function and the job table as tools with zod schemas, for either line of the MCP SDK.
// It keeps to what zod 3 and 4 have in common, since the SDK's older versions need zod 3.
import { z } from 'zod';
import { JobTable } from './jobs.js';
import { catalogTools } from './mcp-catalog.js';

/** @import { Host } from './host.js' */
/** @import { Status } from './jobs.js' */
/** @import { Job, Observer, Worker } from './work.js' */

/** @typedef {{ content: { type: 'text', text: string }[] }} TextResult */

/**
 * @template [Input=any]
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} description
 * @property {z.ZodObject} schema
 * @property {(input: Input) => TextResult} call
 */

/**
 * What the work tool needs of a request.
 * @typedef {object} Call
 * @property {AbortSignal} signal
 * @property {string | number} [progressToken]
 * @property {(notification: Progress) => Promise<void>} notify
 * @property {Observer['ask']} [ask]
 */

/**
 * @typedef {object} Progress
 * @property {'notifications/progress'} method
 * @property {{ progressToken: string | number, progress: number, message: string }} params
 */

// The SDK's guide makes a tool's schema anew for each server, and so for each request without a
// session. What only bench needs is made once, so that a call costs what it does with one small tool.
const pace = { work_ms: z.number().int().optional(), steps: z.number().int().optional(), ask: z.boolean().optional() };
const job = () => z.object({ text: z.string(), ...pace });
const order = job().extend({ webhook: z.object({ url: z.string(), token: z.string() }).optional() });
const ref = z.object({ job: z.string(), answer: z.string().optional() });

/**
 * Returns the definition of the work tool, whose handler differs between the lines, and all other tools.
 * No tool has an output schema, as on the SDK's first page.
 * @param {Pick<Host, 'config' | 'options' | 'worker'>} host
 * @returns {{ work: { description: string, schema: typeof job }, others: Tool[] }}
 */
export function toolset({ config: { content: catalog }, options, worker }) {
  const shared = job();
  const table = new JobTable(worker);
  const jobTools = [
    jobTool('start', 'Start a job and return at once.', order, (input) => table.start(input)),
    jobTool('status', 'Tell how a job stands.', ref, (input) => table.status(input)),
    jobTool('cancel', 'Stop a job.', ref, (input) => table.cancel(input)),
    jobTool('answer', "Answer a job's question.", ref, (input) => table.answer(input)),
  ];
  const others = jobTools.filter(({ name }) => !catalog?.omit.includes(name));
  return {
    work: { description: 'Do a job and return its result.', schema: options.schema === 'shared' ? () => shared : job },
    others: catalog ? [...others, ...catalogTools(catalog)] : others,
  };
}

/**
 * @template {z.ZodObject} Schema
 * @param {string} name
 * @param {string} description
 * @param {Schema} schema
 * @param {(input: z.infer<Schema>) => Status} act
 * @returns {Tool<z.infer<Schema>>}
 */
function jobTool(name, description, schema, act) {
  return { name, description, schema, call: (input) => textResult(JSON.stringify(act(input))) };
}

/**
 * Does a job, and reports its progress if the request asks for that.
 * @param {Worker} worker
 * @param {Job} input
 * @param {Call} call
 */
export async function runJob(worker, input, { signal, progressToken, notify, ask }) {
  let progress;
  if (progressToken !== undefined) {
    let sent = 0;
    /** @param {string} message */
    const report = (message) =>
      notify({ method: 'notifications/progress', params: { progressToken, progress: ++sent, message } });
    await report('submitted');
    await report('working');
    progress = () => report('working');
  }
  return textResult(await worker.work(input, { signal, progress, ask }));
}

/**
 * @param {string} text
 * @returns {TextResult}
 */
export function textResult(text) {
  return { content: [{ type: 'text', text }] };
}
