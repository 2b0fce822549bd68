// MCP 2025-11-25 over HTTP. A transport of the SDK has one form of reply, and a reply in plain
// JSON cannot carry notifications. So a request that asks for progress goes to a transport
// that replies with events, as it does in the Go server.
import { randomUUID } from 'node:crypto';
import {
  isInitializeRequest,
  legacyStatelessFallback,
  WebStandardStreamableHTTPServerTransport as Transport,
} from '@modelcontextprotocol/server';

/** @import { McpServer } from '@modelcontextprotocol/server' */

/** @typedef {{ id?: unknown, params?: { _meta?: { progressToken?: unknown } } } | undefined} Body */
/** @typedef {{ fetch: (request: Request) => Promise<Response> }} Handler */

/**
 * Replies in plain JSON where it can, with a new server for each request as the SDK demands.
 * @param {() => McpServer} newServer
 * @returns {Handler}
 */
export function statelessHandler(newServer) {
  const withEvents = legacyStatelessFallback(newServer);
  return withBody(async (request, parsedBody) => {
    if (request.method !== 'POST' || wantsProgress(parsedBody)) return withEvents(request, { parsedBody });
    const transport = await connect(newServer, true);
    request.signal.addEventListener('abort', () => transport.close());
    return transport.handleRequest(request, { parsedBody }).finally(() => transport.close());
  });
}

/**
 * Keeps a server for each session. With plain JSON, the session has a second one that replies
 * with events. Only the handshake, notifications and the end of the session go to both.
 * @param {() => McpServer} newServer
 * @param {boolean} plainJSON
 * @returns {Handler}
 */
export function statefulHandler(newServer, plainJSON) {
  /** @type {Map<string, { main: Transport, events?: Transport }>} */
  const sessions = new Map();
  return withBody(async (request, parsedBody) => {
    let id = request.headers.get('mcp-session-id');
    const opens = id === null && isInitializeRequest(parsedBody);
    if (opens) {
      id = randomUUID();
      const events = plainJSON ? await connect(newServer, false, id) : undefined;
      sessions.set(id, { main: await connect(newServer, plainJSON, id), events });
    }
    if (id === null) return refuse(400, -32000, 'Bad Request: Mcp-Session-Id header is required');
    const { main, events } = sessions.get(id) ?? {};
    if (!main) return refuse(404, -32001, 'Session not found');
    if (events && wantsProgress(parsedBody)) return events.handleRequest(request, { parsedBody });

    const ends = request.method === 'DELETE';
    if (ends) sessions.delete(id);
    if (events && (opens || ends || (parsedBody && parsedBody.id === undefined))) {
      await (await events.handleRequest(request, { parsedBody })).text();
    }
    return main.handleRequest(request, { parsedBody });
  });
}

/**
 * Parses each body once, for both the choice of a transport and the SDK.
 * @param {(request: Request, body: Body) => Promise<Response>} handle
 * @returns {Handler}
 */
function withBody(handle) {
  return {
    fetch(request) {
      if (request.method !== 'POST') return handle(request, undefined);
      return request.json().then(
        (body) => handle(request, /** @type {Body} */ (body)),
        () => refuse(400, -32700, 'Parse error: Invalid JSON'),
      );
    },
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

/** @param {Body} body */
function wantsProgress(body) {
  return body?.params?._meta?.progressToken !== undefined;
}

/**
 * @param {number} status
 * @param {number} code
 * @param {string} message
 */
function refuse(status, code, message) {
  return Response.json({ jsonrpc: '2.0', error: { code, message }, id: null }, { status });
}
