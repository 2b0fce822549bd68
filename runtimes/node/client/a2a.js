// The official A2A client.
import { randomUUID } from 'node:crypto';
import { Role, StreamResponse, TaskPushNotificationConfig, TaskState, taskStateToJSON } from '@a2a-js/sdk';
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from '@a2a-js/sdk/client';
import { Failure } from './failure.js';

/** @import { Message, Part, SendMessageRequest, Task } from '@a2a-js/sdk' */
/** @import { TransportFactory } from '@a2a-js/sdk/client' */
/** @import { Webhook } from '../server/jobs.js' */
/** @import { Job } from '../server/work.js' */
/** @import { Config, Protocol } from './host.js' */
/** @import { Link } from './link.js' */
/** @import { Update } from './operation.js' */

export const packages = ['@a2a-js/sdk'];

const legacyCompat = { enabled: true };

/** @type {Protocol['connect']} */
export async function connect(config, link, setup) {
  const { version = '1.0', part, history } = config.options ?? {};
  const cardResolver = new DefaultAgentCardResolver({
    fetchImpl: (url, init) => link.fetch(url, { ...init, signal: setup }),
  });
  const card = await cardResolver.resolve(config.url);
  // The SDK takes the newest version that a card lists, so it is shown only the arm's.
  const supportedInterfaces = card.supportedInterfaces.filter((listed) => listed.protocolVersion === version);
  const factory = new ClientFactory({ transports: [await transportFactory(config, link)], cardResolver });
  const client = await factory.createFromAgentCard({ ...card, supportedInterfaces });
  const historyLength = history ? Number(history) : undefined;

  /**
   * @param {Job} job
   * @param {boolean} returnImmediately
   * @param {Webhook} [webhook]
   * @returns {SendMessageRequest}
   */
  function request(job, returnImmediately, webhook) {
    const taskPushNotificationConfig = webhook && TaskPushNotificationConfig.fromJSON(webhook);
    const configuration = { acceptedOutputModes: [], returnImmediately, historyLength, taskPushNotificationConfig };
    return { tenant: '', message: userMessage(job, part), configuration, metadata: undefined };
  }

  return {
    revision: client.protocolVersion,
    call: async (job, signal) => readReply(await client.sendMessage(request(job, false), { signal })),
    start: async (job, signal, webhook) => readReply(await client.sendMessage(request(job, true, webhook), { signal })),
    status: async (id, signal) => readReply(await client.getTask({ tenant: '', id, historyLength }, { signal })),
    async stream(job, signal, emit) {
      for await (const event of client.sendMessageStream(request(job, false), { signal })) emit(readEvent(event));
    },
    callback(body) {
      const posted = JSON.parse(body);
      if (posted.kind === undefined) return readEvent(StreamResponse.fromJSON(posted));
      // Early releases of the SDK post each event of 0.3, where later ones post the whole task.
      const { taskId: id, status = { state: 'working' }, artifact } = posted;
      return readOldTask(posted.kind === 'task' ? posted : { id, status, artifacts: artifact && [artifact] });
    },
  };
}

/**
 * @param {Config} config
 * @param {Link} link
 * @returns {Promise<TransportFactory>}
 */
async function transportFactory(config, link) {
  switch (config.options?.binding) {
    case 'grpc':
      return (await import('./a2a-grpc.js')).grpcTransportFactory(config, link);
    case 'rest':
      return new RestTransportFactory({ fetchImpl: link.fetch, legacyCompat });
    default:
      return new JsonRpcTransportFactory({ fetchImpl: link.fetch, legacyCompat });
  }
}

/**
 * @param {Job} job
 * @param {string} [kind] The kind of part that carries the text.
 * @returns {Message}
 */
function userMessage({ text, ...metadata }, kind) {
  /** @type {Part} */
  const part = { content: { $case: 'text', value: text }, mediaType: '', filename: '', metadata: undefined };
  if (kind === 'data') part.content = { $case: 'data', value: { text } };
  if (kind === 'file') {
    part.content = { $case: 'raw', value: Buffer.from(text) };
    part.mediaType = 'application/octet-stream';
  }
  return {
    messageId: randomUUID(),
    role: Role.ROLE_USER,
    parts: [part],
    metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
    contextId: '',
    taskId: '',
    extensions: [],
    referenceTaskIds: [],
  };
}

/**
 * @param {Message | Task} reply
 * @returns {Update}
 */
function readReply(reply) {
  if ('messageId' in reply) return { completed: true, result: textOf(reply.parts) };
  const result = textOf(reply.artifacts.flatMap((artifact) => artifact.parts));
  return { id: reply.id, completed: isCompleted(reply.status?.state), result };
}

/**
 * @param {StreamResponse} event
 * @returns {Update}
 */
function readEvent({ payload }) {
  switch (payload?.$case) {
    case 'task':
    case 'message':
      return readReply(payload.value);
    case 'statusUpdate':
      return { id: payload.value.taskId, completed: isCompleted(payload.value.status?.state) };
    case 'artifactUpdate':
      return { id: payload.value.taskId, result: textOf(payload.value.artifact?.parts ?? []) };
    default:
      throw new Failure('malformed', 'an event with neither a task nor a message');
  }
}

/**
 * Reads a callback of 0.3, which is a whole task. The SDK has no public reader for it.
 * @param {{ id: string, status: { state: string }, artifacts?: { parts: { text?: string }[] }[] }} task
 * @returns {Update}
 */
function readOldTask({ id, status: { state }, artifacts = [] }) {
  if (!['submitted', 'working', 'completed'].includes(state)) throw new Failure('job_failed', `the task is ${state}`);
  const texts = artifacts.flatMap((artifact) => artifact.parts.map((part) => part.text));
  return { id, completed: state === 'completed', result: texts.join('') };
}

/** @param {TaskState} [state] */
function isCompleted(state = TaskState.TASK_STATE_UNSPECIFIED) {
  if (state === TaskState.TASK_STATE_COMPLETED) return true;
  if (state === TaskState.TASK_STATE_SUBMITTED || state === TaskState.TASK_STATE_WORKING) return false;
  throw new Failure('job_failed', `the task is in ${taskStateToJSON(state)}`);
}

/** @param {Part[]} parts */
function textOf(parts) {
  return parts.map(({ content }) => (content?.$case === 'text' ? content.value : '')).join('');
}
