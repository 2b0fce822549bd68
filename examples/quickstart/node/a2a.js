// The work function as the A2A SDK's sample agent is written. The one argument is the port.
import { randomUUID } from 'node:crypto';
import { AGENT_CARD_PATH, AgentCard, Artifact, TaskState } from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';

/** @param {TaskState} state */
const status = (state) => ({ state, message: undefined, timestamp: new Date().toISOString() });

/** @type {import('@a2a-js/sdk/server').AgentExecutor} */
const executor = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const task = { id: taskId, contextId, history: [userMessage], artifacts: [], metadata: undefined };
    bus.publish(AgentEvent.task({ ...task, status: status(TaskState.TASK_STATE_SUBMITTED) }));
    const about = { taskId, contextId, metadata: undefined };
    bus.publish(AgentEvent.statusUpdate({ ...about, status: status(TaskState.TASK_STATE_WORKING) }));
    const content = userMessage.parts[0]?.content;
    const text = content?.$case === 'text' ? content.value : '';
    const parts = [{ text: `processed:${text}:${Buffer.byteLength(text)}` }];
    const artifact = Artifact.fromJSON({ artifactId: randomUUID(), parts });
    bus.publish(AgentEvent.artifactUpdate({ ...about, artifact, append: false, lastChunk: true }));
    bus.publish(AgentEvent.statusUpdate({ ...about, status: status(TaskState.TASK_STATE_COMPLETED) }));
  },
  async cancelTask() {},
};

const port = Number(process.argv[2]);
const card = AgentCard.fromJSON({
  name: 'wirecost',
  description: 'Does next to nothing, so that the protocol can be measured.',
  version: '1.0.0',
  supportedInterfaces: [{ url: `http://127.0.0.1:${port}/`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  capabilities: { streaming: true },
  defaultInputModes: ['text/plain'],
  defaultOutputModes: ['text/plain'],
  skills: [{ id: 'work', name: 'Work', description: 'Returns the text with its length.', tags: ['benchmark'] }],
});
const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
express()
  .use(`/${AGENT_CARD_PATH}`, agentCardHandler({ agentCardProvider: requestHandler }))
  .use(jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }))
  .listen(port, '127.0.0.1');
