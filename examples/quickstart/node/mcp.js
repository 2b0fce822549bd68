// The work function as the MCP SDK's guide to HTTP writes a server. The one argument is the port.
import { createServer } from 'node:http';
import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';

function newServer() {
  const server = new McpServer({ name: 'wirecost', version: '1' });
  const tool = { description: 'Do a job and return its result.', inputSchema: z.object({ text: z.string() }) };
  server.registerTool('work', tool, async ({ text }) => ({
    content: [{ type: 'text', text: `processed:${text}:${Buffer.byteLength(text)}` }],
  }));
  return server;
}

const handle = toNodeHandler(createMcpHandler(newServer));
const guards = [localhostHostValidation(), localhostOriginValidation()];
createServer((request, response) => {
  if (guards.every((allows) => allows(request, response))) void handle(request, response);
}).listen(Number(process.argv[2]), '127.0.0.1');
