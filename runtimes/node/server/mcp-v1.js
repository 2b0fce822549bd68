// The MCP server on the SDK's 1.x line, from 1.10.0 on. As in that line's examples, it runs on Express.
import { randomUUID } from 'node:crypto';
import { ServerResponse } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport as Transport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';
import { MAX_REQUEST_BYTES, MCP_V1 } from '../control.js';
import { onLoopback } from './listener.js';
import { promptArguments, promptResult, resourceResult } from './mcp-catalog.js';
import { runJob, toolset } from './mcp-toolset.js';

/** @import { Host, Server } from './host.js' */

const packages = [MCP_V1, 'express', 'zod'];

/**
 * @param {Host} host
 * @returns {Promise<Server>}
 */
export async function serve(host) {
  const { config, options } = host;
  const newServer = serverFactory(host);
  if (options.transport === 'stdio') {
    const limit = { maxBufferSize: MAX_REQUEST_BYTES };
    await newServer().connect(new StdioServerTransport(process.stdin, process.stdout, limit));
    return { packages };
  }

  // This is what createMcpExpressApp makes, but for its limit of 100 kB on a request.
  const app = express().use(express.json({ limit: MAX_REQUEST_BYTES }));
  const guards = onLoopback(config) ? await importGuards() : undefined;
  if (guards) app.use(guards.localhostHostValidation());
  const plainJSON = options.response !== 'sse';
  app.all('/mcp', options.session === 'stateful' ? stateful(newServer, plainJSON) : stateless(newServer, plainJSON));
  return { packages, handler: app };
}

/** Returns nothing for a version from before the check against DNS rebinding. */
function importGuards() {
  const loading = import('@modelcontextprotocol/sdk/server/middleware/hostHeaderValidation.js');
  return loading.catch((/** @type {NodeJS.ErrnoException} */ error) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
    return undefined;
  });
}

/**
 * The methods tool, resource and prompt are in every version. Their successors do the same work.
 * @param {Host} host
 * @returns {() => McpServer}
 */
function serverFactory(host) {
  const { work, others } = toolset(host);
  const catalog = host.config.content;
  return () => {
    const server = new McpServer({ name: 'wirecost', version: '1' });
    server.tool('work', work.description, work.schema().shape, (input, { signal, sendNotification, _meta }) =>
      runJob(host.worker, input, { signal, progressToken: _meta?.progressToken, notify: sendNotification }),
    );
    for (const { name, description, schema, call } of others) server.tool(name, description, schema.shape, call);
    if (catalog) {
      const { resource, prompt } = catalog;
      server.resource(resource.name, resource.uri, { mimeType: resource.mime_type }, () => resourceResult(resource));
      server.prompt(prompt.name, prompt.description, promptArguments, ({ style }) => promptResult(prompt, style));
    }
    return server;
  };
}

/**
 * Makes a server and a transport for each request, as the SDK demands.
 * @param {() => McpServer} newServer
 * @param {boolean} plainJSON
 * @returns {express.RequestHandler}
 */
function stateless(newServer, plainJSON) {
  return async (request, response) => {
    if (request.method !== 'POST') return refuse(response, 405, -32000, 'Method not allowed');
    const transport = await connect(newServer, plainJSON && !wantsProgress(request));
    response.on('close', () => void transport.close());
    await transport.handleRequest(request, response, request.body);
  };
}

/**
 * Keeps a server for each session. A reply in plain JSON cannot carry notifications, so such a
 * session has a twin that replies with events, as in mcp-handshake.js.
 * @param {() => McpServer} newServer
 * @param {boolean} plainJSON
 * @returns {express.RequestHandler}
 */
function stateful(newServer, plainJSON) {
  /** @type {Map<string, { main: Transport, events?: Transport }>} */
  const sessions = new Map();
  return async (request, response) => {
    const { body } = request;
    let id = request.get('mcp-session-id');
    const opens = id === undefined && body?.method === 'initialize';
    if (opens) {
      id = randomUUID();
      const events = plainJSON ? await connect(newServer, false, id) : undefined;
      sessions.set(id, { main: await connect(newServer, plainJSON, id), events });
    }
    if (id === undefined) return refuse(response, 400, -32000, 'Bad Request: Mcp-Session-Id header is required');
    const { main, events } = sessions.get(id) ?? {};
    if (!main) return refuse(response, 404, -32001, 'Session not found');
    if (events && wantsProgress(request)) return events.handleRequest(request, response, body);

    const ends = request.method === 'DELETE';
    if (ends) sessions.delete(id);
    if (events && (opens || ends || (body && body.id === undefined))) {
      await events.handleRequest(request, new ServerResponse(request), body); // no client gets this reply
    }
    return main.handleRequest(request, response, body);
  };
}

/**
 * @param {() => McpServer} newServer
 * @param {boolean} enableJsonResponse
 * @param {string} [session]
 */
async function connect(newServer, enableJsonResponse, session) {
  const transport = new Transport({ enableJsonResponse, sessionIdGenerator: session ? () => session : undefined });
  await newServer().connect(transport);
  return transport;
}

/** @param {express.Request} request */
function wantsProgress({ body }) {
  return body?.params?._meta?.progressToken !== undefined;
}

/**
 * @param {express.Response} response
 * @param {number} status
 * @param {number} code
 * @param {string} message
 */
function refuse(response, status, code, message) {
  response.status(status).json({ jsonrpc: '2.0', error: { code, message }, id: null });
}
