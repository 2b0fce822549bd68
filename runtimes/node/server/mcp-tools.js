// The MCP server's tools on the SDK's 2.x line.
import { inputRequired, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { promptArguments, promptResult, resourceResult } from './mcp-catalog.js';
import { runJob, toolset } from './mcp-toolset.js';
import { Asked, QUESTION } from './work.js';

/** @import { CallToolResult, InputRequiredResult, ServerContext } from '@modelcontextprotocol/server' */
/** @import { Host } from './host.js' */
/** @import { Tasks } from './mcp-tasks.js' */
/** @import { Job, Worker } from './work.js' */

const form = z.object({ answer: z.string() });
const filledForm = z.object({ answer: z.object({ action: z.literal('accept'), content: form }) });
const argsSchema = z.object(promptArguments);

/**
 * Returns what makes a server. Without sessions the SDK wants a new one for each request.
 * @param {Host} host
 * @param {Tasks} [tasks]
 * @returns {() => McpServer}
 */
export function serverFactory(host, tasks) {
  const tools = toolset(host);
  const catalog = host.config.content;
  const options = { extensions: tasks && [tasks.extension] };
  return () => {
    const server = new McpServer({ name: 'wirecost', version: '1' }, options);
    const workTool = { description: tools.work.description, inputSchema: tools.work.schema() };
    server.registerTool('work', workTool, (input, context) =>
      tasks?.wanted(context) ? tasks.start(input, context) : work(host.worker, input, context),
    );
    for (const { name, description, schema, call } of tools.others) {
      server.registerTool(name, { description, inputSchema: schema }, call);
    }
    if (catalog) {
      const { resource, prompt } = catalog;
      server.registerResource(resource.name, resource.uri, { mimeType: resource.mime_type }, () =>
        resourceResult(resource),
      );
      server.registerPrompt(prompt.name, { description: prompt.description, argsSchema }, ({ style }) =>
        promptResult(prompt, style),
      );
    }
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
  const ask = () => {
    if (!request.inputResponses?.answer) throw new Asked();
    return readAnswer(request.inputResponses);
  };
  try {
    const { signal, notify, _meta } = request;
    return await runJob(worker, input, { signal, progressToken: _meta?.progressToken, notify, ask });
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
