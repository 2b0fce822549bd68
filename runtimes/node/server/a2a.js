// The A2A agent, on the official SDK. One request handler stands behind every version and binding.
import { AGENT_CARD_PATH, AgentCard } from '@a2a-js/sdk';
import { createLegacyAwarePushNotificationSender } from '@a2a-js/sdk/compat/v0_3/server';
import {
  DefaultRequestHandler,
  InMemoryPushNotificationStore,
  InMemoryTaskStore,
  STATE_HEADERS_KEY,
} from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { MAX_REQUEST_BYTES } from '../control.js';
import { Executor } from './a2a-executor.js';
import { LeanStore } from './a2a-store.js';

/** @import { IncomingHttpHeaders } from 'node:http' */
/** @import { Host, Server } from './host.js' */

/** This is the most that the SDK's own body parser takes. */
const SDK_REQUEST_BYTES = 100 * 1024;

const legacyCompat = { enabled: true };

/**
 * @param {Host} host
 * @returns {Promise<Server>}
 */
export async function serve(host) {
  const { config, options } = host;
  // The SDK prints a line for each callback, and has no setting for that. No other server logs its calls.
  console.info = () => {};

  const worker = options.backend === 'mcp' ? await connectBackend(config.backend) : host.worker;
  const webhooks = new InMemoryPushNotificationStore();
  const requestHandler = new DefaultRequestHandler(
    card(host, 'localhost'),
    options.store === 'lean' ? new LeanStore() : new InMemoryTaskStore(),
    new Executor(worker, options.reply === 'message', options.progress === 'chunks'),
    undefined,
    webhooks,
    createLegacyAwarePushNotificationSender(webhooks),
    async ({ state }) => {
      const headers = /** @type {IncomingHttpHeaders | undefined} */ (state.get(STATE_HEADERS_KEY));
      return card(host, headers?.host ?? 'localhost', true);
    },
  );

  const app = express();
  // By default Express hashes each reply for an ETag, and names itself in it.
  if (options.etag === 'off') app.disable('etag').disable('x-powered-by');
  // Only large bodies are read here, so that the SDK still answers bad JSON in the protocol's form.
  const parseLarge = express.json({ limit: MAX_REQUEST_BYTES, type: ['json', '+json'] });
  app.use((request, response, next) =>
    Number(request.headers['content-length']) > SDK_REQUEST_BYTES ? parseLarge(request, response, next) : next(),
  );
  const binding = { requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat };
  app.post('/', jsonRpcHandler(binding));
  app.use(`/${AGENT_CARD_PATH}`, cardHandler(host));
  app.use(restHandler(binding));

  if (options.binding !== 'grpc') return { packages: ['@a2a-js/sdk', 'express'], handler: app };
  const { serveGrpc } = await import('./a2a-grpc.js');
  return { packages: ['@a2a-js/sdk', '@grpc/grpc-js'], handler: app, grpc: serveGrpc(host, requestHandler) };
}

/** @param {string} url */
async function connectBackend(url) {
  const { connectTool } = await import('./a2a-backend.js');
  return connectTool(url);
}

/**
 * Describes the agent at the address that each client came by, which a server behind a relay
 * cannot know in advance.
 * @param {Host} host
 * @returns {express.RequestHandler}
 */
function cardHandler(host) {
  /** @type {{ authority: string, handle: express.RequestHandler } | undefined} */
  let latest;
  return (request, response, next) => {
    const authority = request.headers.host ?? 'localhost';
    if (latest?.authority !== authority) {
      const described = card(host, authority);
      // The SDK would send its inner form of the security schemes, which no other SDK can read.
      const readable = { ...described, toJSON: () => AgentCard.toJSON(described) };
      latest = { authority, handle: agentCardHandler({ agentCardProvider: async () => readable, legacyCompat }) };
    }
    latest.handle(request, response, next);
  };
}

/**
 * Like the Go agent's, the card declares credentials and leaves their enforcement to the SDK.
 * @param {Host} host
 * @param {string} authority
 * @param {boolean} [extended] Adds a skill that the public card does not tell of.
 */
function card({ config, options }, authority, extended) {
  const base = `${config.tls ? 'https' : 'http'}://${authority}`;
  const bindings = [
    { url: `${base}/`, protocolBinding: 'JSONRPC' },
    { url: base, protocolBinding: 'HTTP+JSON' },
  ];
  if (options.binding === 'grpc') bindings.push({ url: authority, protocolBinding: 'GRPC' });
  const skills = [{ id: 'work', name: 'Work', description: 'Returns the text with its length.', tags: ['benchmark'] }];
  while (skills.length < Number(options.skills ?? 1)) {
    const name = `skill-${skills.length}`;
    skills.push({ id: name, name, description: 'Is only listed.', tags: ['benchmark'] });
  }
  if (extended) skills.push({ id: 'ask', name: 'Ask', description: 'Asks a question half-way.', tags: ['benchmark'] });
  return AgentCard.fromJSON({
    name: 'wirecost',
    description: 'Does next to nothing, so that the protocol can be measured.',
    version: '1.0.0',
    supportedInterfaces: ['1.0', '0.3'].flatMap((protocolVersion) =>
      bindings.map((binding) => ({ ...binding, protocolVersion })),
    ),
    capabilities: { streaming: true, pushNotifications: true, extendedAgentCard: true },
    defaultInputModes: ['text/plain', 'application/json', 'application/octet-stream'],
    defaultOutputModes: ['text/plain'],
    skills,
    securitySchemes: {
      apiKey: { apiKeySecurityScheme: { location: 'header', name: 'X-API-Key' } },
      bearer: { httpAuthSecurityScheme: { scheme: 'Bearer' } },
    },
    securityRequirements: [{ schemes: { apiKey: { list: [] } } }, { schemes: { bearer: { list: [] } } }],
  });
}
