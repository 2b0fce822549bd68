// The work function as an A2A agent: 1.0 and 0.3, over JSON-RPC and REST.
//
//   node a2a.js PORT
import { AGENT_CARD_PATH, AgentCard } from '@a2a-js/sdk';
import { createLegacyAwarePushNotificationSender } from '@a2a-js/sdk/compat/v0_3/server';
import { DefaultRequestHandler, InMemoryPushNotificationStore, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { WorkExecutor } from './executor.js';
import { listen } from './listen.js';
import { MAX_REQUEST_BYTES } from './work.js';

/** The most that the SDK's own body parser takes. */
const SDK_REQUEST_BYTES = 100 * 1024;

/** @param {string} origin */
function card(origin) {
  return AgentCard.fromJSON({
    name: 'wirecost',
    description: 'Does next to nothing, so that the protocol can be measured.',
    version: '1.0.0',
    supportedInterfaces: ['1.0', '0.3'].flatMap((protocolVersion) => [
      { url: `${origin}/rpc`, protocolBinding: 'JSONRPC', protocolVersion },
      { url: `${origin}/rest`, protocolBinding: 'HTTP+JSON', protocolVersion },
    ]),
    capabilities: { streaming: true, pushNotifications: true },
    defaultInputModes: ['text/plain', 'application/json', 'application/octet-stream'],
    defaultOutputModes: ['text/plain'],
    skills: [{ id: 'work', name: 'Work', description: 'Returns the text with its length.', tags: ['benchmark'] }],
  });
}

await listen(process.argv[2], (origin) => {
  const webhooks = new InMemoryPushNotificationStore();
  const sender = createLegacyAwarePushNotificationSender(webhooks);
  const requestHandler = new DefaultRequestHandler(card(origin), new InMemoryTaskStore(), new WorkExecutor(), undefined, webhooks, sender);
  const legacyCompat = { enabled: true };
  const options = { requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat };

  // Express would name itself in every reply, and hash each one for an ETag.
  const app = express().disable('x-powered-by').disable('etag');
  // Only large bodies are read here, so that the SDK still answers bad JSON in the protocol's form.
  app.use(express.json({ limit: MAX_REQUEST_BYTES, type: (request) => Number(request.headers['content-length']) > SDK_REQUEST_BYTES }));
  app.use('/rpc', jsonRpcHandler(options));
  app.use('/rest', restHandler(options));
  app.use(`/${AGENT_CARD_PATH}`, agentCardHandler({ agentCardProvider: requestHandler, legacyCompat }));
  return app;
});
