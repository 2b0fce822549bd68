// The MCP server, on the official SDK.
import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { MAX_REQUEST_BYTES } from '../control.js';
import { onLoopback } from './listener.js';
import { statefulHandler, statelessHandler } from './mcp-handshake.js';
import { loadTasks } from './mcp-tasks.js';
import { serverFactory } from './mcp-tools.js';

/** @import { McpServer } from '@modelcontextprotocol/server' */
/** @import { Host, Server } from './host.js' */

const packages = ['@modelcontextprotocol/server', '@modelcontextprotocol/node', 'zod'];
const limit = { maxRequestBodySize: MAX_REQUEST_BYTES };

/**
 * @param {Host} host
 * @returns {Promise<Server>}
 */
export async function serve(host) {
  const { config, options, worker } = host;
  const tasks = options.tasks === 'extension' ? await loadTasks(worker) : undefined;
  const newServer = serverFactory(host, tasks);
  if (options.transport === 'stdio') {
    const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_REQUEST_BYTES });
    serveStdio(newServer, { transport });
    return { packages };
  }

  const handle = toNodeHandler(webHandler(newServer, options), limit);
  // The SDK asks for these checks on loopback, against DNS rebinding. The Go SDK makes them too.
  const guards = onLoopback(config) ? [localhostHostValidation(), localhostOriginValidation()] : [];
  return {
    packages,
    handler(request, response) {
      request.headers.host ??= String(request.headers[':authority']); // the checks know only HTTP/1's header
      if (request.url !== '/mcp') response.writeHead(404).end();
      else if (guards.every((allows) => allows(request, response))) void handle(request, response);
    },
  };
}

/**
 * The SDK's usual entry serves both revisions. It gives 2025-11-25 neither sessions nor plain
 * JSON, so those two use the transport that lies beneath it.
 * @param {() => McpServer} newServer
 * @param {Host['options']} options
 */
function webHandler(newServer, { version, session, response }) {
  const plainJSON = response !== 'sse';
  if (session === 'stateful') return statefulHandler(newServer, plainJSON);
  if (version === '2025-11-25' && plainJSON) return statelessHandler(newServer);
  return createMcpHandler(newServer, { ...limit, responseMode: plainJSON ? 'auto' : 'sse' });
}
