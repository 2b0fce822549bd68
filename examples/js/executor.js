// Turns the work function's life into the events of an A2A task.
import { randomUUID } from 'node:crypto';
import { Artifact, Message, TaskState } from '@a2a-js/sdk';
import { AgentEvent } from '@a2a-js/sdk/server';
import { z } from 'zod';
import { Job, QUESTION, work } from './work.js';

/** @import { Task, TaskStatus } from '@a2a-js/sdk' */
/** @import { AgentExecutor, ExecutionEventBus, RequestContext } from '@a2a-js/sdk/server' */

/** Ends an execution that needs an answer. */
class Asked extends Error {}

/** @implements {AgentExecutor} */
export class WorkExecutor {
  /**
   * How to cancel each task that works or waits for an answer.
   * @type {Map<string, (bus: ExecutionEventBus) => void>}
   */
  #cancels = new Map();

  /**
   * The SDK's pattern for a question: the execution ends with it, and the answer
   * starts another, which finds the job in the task's history.
   * @param {RequestContext} call
   * @param {ExecutionEventBus} bus
   */
  async execute(call, bus) {
    const { taskId, contextId, task, userMessage } = call;
    const stop = new AbortController();
    this.#cancels.set(taskId, (bus) => {
      stop.abort();
      bus.publish(update(call, TaskState.TASK_STATE_CANCELED));
    });
    bus.publish(AgentEvent.task(opening(call)));
    const working = () => bus.publish(update(call, TaskState.TASK_STATE_WORKING));
    if (!task) working();

    try {
      const text = await work(readJob(task?.history[0] ?? userMessage), {
        signal: stop.signal,
        progress: working,
        ask() {
          if (!task) throw new Asked();
          return readText(userMessage);
        },
      });
      const artifact = Artifact.fromJSON({ artifactId: randomUUID(), parts: [{ text }] });
      bus.publish(AgentEvent.artifactUpdate({ taskId, contextId, artifact, append: false, lastChunk: false, metadata: undefined }));
      bus.publish(update(call, TaskState.TASK_STATE_COMPLETED));
    } catch (error) {
      if (error instanceof Asked) return bus.publish(update(call, TaskState.TASK_STATE_INPUT_REQUIRED, QUESTION));
      if (!stop.signal.aborted) {
        bus.publish(update(call, TaskState.TASK_STATE_FAILED, error instanceof z.ZodError ? z.prettifyError(error) : String(error)));
      }
    }
    this.#cancels.delete(taskId);
  }

  /**
   * @param {string} taskId
   * @param {ExecutionEventBus} bus
   */
  async cancelTask(taskId, bus) {
    this.#cancels.get(taskId)?.(bus);
    this.#cancels.delete(taskId);
  }
}

/**
 * Every execution must open with the whole task.
 * @param {RequestContext} call
 * @returns {Task}
 */
function opening({ taskId, contextId, task, userMessage }) {
  if (task) return { ...task, status: status(TaskState.TASK_STATE_WORKING) };
  const submitted = status(TaskState.TASK_STATE_SUBMITTED);
  return { id: taskId, contextId, status: submitted, history: [userMessage], artifacts: [], metadata: undefined };
}

/**
 * @param {RequestContext} call
 * @param {TaskState} state
 * @param {string} [text]
 */
function update({ taskId, contextId }, state, text) {
  const message = text ? Message.fromJSON({ messageId: randomUUID(), taskId, contextId, role: 'ROLE_AGENT', parts: [{ text }] }) : undefined;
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

/** @param {Message} message */
function readJob(message) {
  return Job.parse({ ...message.metadata, text: readText(message) });
}

/**
 * @param {Message} message
 * @returns {string}
 */
function readText(message) {
  const content = message.parts[0]?.content;
  if (content?.$case === 'text' || content?.$case === 'raw') return content.value.toString();
  if (content?.$case === 'data' && typeof content.value?.text === 'string') return content.value.text;
  throw new Error(`the first part must be text, a file's bytes, or data with a string "text"`);
}
