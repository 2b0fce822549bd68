// Turns the work function's life into the events of an A2A task.
import { randomUUID } from 'node:crypto';
import { Artifact, Message, TaskState } from '@a2a-js/sdk';
import { AgentEvent } from '@a2a-js/sdk/server';
import { messageOf } from '../control.js';
import { Asked, QUESTION } from './work.js';

/** @import { TaskStatus } from '@a2a-js/sdk' */
/** @import { AgentExecutor, ExecutionEventBus, RequestContext } from '@a2a-js/sdk/server' */
/** @import { Job, Worker } from './work.js' */

/** @implements {AgentExecutor} */
export class Executor {
  /** @type {Map<string, { call: RequestContext, stop: AbortController }>} The tasks that have not ended. */
  #open = new Map();
  #worker;
  #bareMessage;
  #chunks;

  /**
   * @param {Pick<Worker, 'work'>} worker
   * @param {boolean} bareMessage Answers with a message and makes no task.
   * @param {boolean} chunks Sends a step as a piece of an artifact, and not as a change of status.
   */
  constructor(worker, bareMessage, chunks) {
    this.#chunks = chunks;
    this.#worker = worker;
    this.#bareMessage = bareMessage;
  }

  /**
   * @param {RequestContext} call
   * @param {ExecutionEventBus} bus
   */
  async execute(call, bus) {
    if (!this.#bareMessage) return this.#runTask(call, bus);
    const text = await this.#worker.work(readJob(call.userMessage), {});
    bus.publish(AgentEvent.message(agentMessage(text, call.contextId)));
  }

  /**
   * @param {string} taskId
   * @param {ExecutionEventBus} bus
   */
  async cancelTask(taskId, bus) {
    const task = this.#open.get(taskId);
    if (!task) return;
    this.#open.delete(taskId);
    task.stop.abort();
    bus.publish(statusUpdate(task.call, TaskState.TASK_STATE_CANCELED));
  }

  /**
   * This follows the SDK's pattern for a question. The execution ends with it, and the answer
   * starts another, which finds the job in the task's history.
   * @param {RequestContext} call
   * @param {ExecutionEventBus} bus
   */
  async #runTask(call, bus) {
    const { taskId, contextId, task, userMessage } = call;
    const stop = new AbortController();
    this.#open.set(taskId, { call, stop });
    const working = () => bus.publish(statusUpdate(call, TaskState.TASK_STATE_WORKING));
    const artifactId = this.#chunks ? 'result' : randomUUID();
    /** @type {(text: string, append: boolean) => void} */
    const send = (text, append) => {
      const artifact = Artifact.fromJSON({ artifactId, parts: [{ text }] });
      const event = { taskId, contextId, artifact, append, lastChunk: false, metadata: undefined };
      bus.publish(AgentEvent.artifactUpdate(event));
    };
    /** @param {number} step */
    const progress = (step) => (this.#chunks ? send('chunk', step > 1) : working());
    const ask = () => {
      if (!task) throw new Asked();
      return readText(userMessage);
    };
    // Every execution must open with the whole task.
    if (task) {
      bus.publish(AgentEvent.task({ ...task, status: status(TaskState.TASK_STATE_WORKING) }));
    } else {
      const created = { id: taskId, contextId, history: [userMessage], artifacts: [], metadata: undefined };
      bus.publish(AgentEvent.task({ ...created, status: status(TaskState.TASK_STATE_SUBMITTED) }));
      working();
    }

    try {
      const job = readJob(task?.history[0] ?? userMessage);
      send(await this.#worker.work(job, { signal: stop.signal, progress, ask }), false);
      bus.publish(statusUpdate(call, TaskState.TASK_STATE_COMPLETED));
    } catch (error) {
      if (error instanceof Asked) return bus.publish(statusUpdate(call, TaskState.TASK_STATE_INPUT_REQUIRED, QUESTION));
      if (!stop.signal.aborted) bus.publish(statusUpdate(call, TaskState.TASK_STATE_FAILED, messageOf(error)));
    }
    this.#open.delete(taskId);
  }
}

/**
 * @param {RequestContext} call
 * @param {TaskState} state
 * @param {string} [text]
 */
function statusUpdate({ taskId, contextId }, state, text) {
  const message = text ? agentMessage(text, contextId, taskId) : undefined;
  return AgentEvent.statusUpdate({ taskId, contextId, status: status(state, message), metadata: undefined });
}

/**
 * @param {TaskState} state
 * @param {Message} [message]
 * @returns {TaskStatus}
 */
function status(state, message) {
  return { state, message, timestamp: new Date().toISOString() };
}

/**
 * @param {string} text
 * @param {string} contextId
 * @param {string} [taskId]
 */
function agentMessage(text, contextId, taskId) {
  return Message.fromJSON({ messageId: randomUUID(), taskId, contextId, role: 'ROLE_AGENT', parts: [{ text }] });
}

/**
 * @param {Message} message
 * @returns {Job}
 */
function readJob(message) {
  return { ...message.metadata, text: readText(message) };
}

/**
 * @param {Message} message
 * @returns {string}
 */
function readText(message) {
  const content = message.parts[0]?.content;
  if (content?.$case === 'text') return content.value;
  if (content?.$case === 'raw') return Buffer.from(content.value).toString();
  if (content?.$case === 'data' && typeof content.value?.text === 'string') return content.value.text;
  throw new Error(`the first part must be text, a file's bytes, or data with a string "text"`);
}
