// The work function as the MCP tool "work", in revisions 2026-07-28 and 2025-11-25.
//
//   node mcp.js PORT     Streamable HTTP, at /mcp
//   node mcp.js stdio    standard input and output
import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { listen } from './listen.js';
import { Job, MAX_REQUEST_BYTES, work } from './work.js';

/** @import { CallToolResult, ServerContext } from '@modelcontextprotocol/server' */

// With an output schema, each result would be sent twice.
const tool = { description: 'Do a job and return its result.', inputSchema: Job };

/**
 * @param {import('zod').infer<typeof Job>} job
 * @param {ServerContext} context
 * @returns {Promise<CallToolResult>}
 */
async function callWork(job, { mcpReq: request }) {
  const progressToken = request._meta?.progressToken;
  let sent = 0;
  /** @param {string} message */
  const report = async (message) => {
    if (progressToken === undefined) return;
    await request.notify({ method: 'notifications/progress', params: { progressToken, progress: ++sent, message } });
  };
  await report('submitted');
  await report('working');
  const text = await work(job, { signal: request.signal, progress: () => report('working') });
  return { content: [{ type: 'text', text }] };
}

// Over HTTP the SDK asks for a new server on every request, so this does as little as it can.
function newServer() {
  const server = new McpServer({ name: 'wirecost', version: '1.0.0' });
  server.registerTool('work', tool, callWork);
  return server;
}

if (process.argv[2] === 'stdio') {
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_REQUEST_BYTES });
  serveStdio(newServer, { transport });
} else {
  const limit = { maxRequestBodySize: MAX_REQUEST_BYTES };
  const handle = toNodeHandler(createMcpHandler(newServer, limit), limit);
  const guards = [localhostHostValidation(), localhostOriginValidation()];
  await listen(process.argv[2], () => (request, response) => {
    if (request.url !== '/mcp') response.writeHead(404).end();
    else if (guards.every((allows) => allows(request, response))) void handle(request, response);
  });
}
