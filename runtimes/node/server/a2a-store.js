// The lean task store. The SDK's own makes a deep copy of the task, content and all, on every access.
import { InMemoryTaskStore } from '@a2a-js/sdk/server';

/** @import { Task } from '@a2a-js/sdk' */
/** @import { TaskStore } from '@a2a-js/sdk/server' */

/**
 * Like the SDK's store it keeps every task. It has one owner, since the agent knows no users.
 * @implements {TaskStore}
 */
export class LeanStore {
  /** @type {Map<string, Task>} */
  #tasks = new Map();

  /** @param {string} id */
  async load(id) {
    const task = this.#tasks.get(id);
    return task && outline(task);
  }

  /** @param {Task} task */
  async save(task) {
    this.#tasks.set(task.id, outline(task));
  }

  /**
   * No load lists tasks, so this leaves the filters and pages to the SDK's store.
   * @param {Parameters<TaskStore['list']>} query
   */
  async list(...query) {
    const full = new InMemoryTaskStore();
    await Promise.all([...this.#tasks.values()].map((task) => full.save(task, query[1])));
    return full.list(...query);
  }
}

/**
 * Copies what the SDK changes in place, which is the task and its artifacts, and shares their content.
 * @param {Task} task
 * @returns {Task}
 */
function outline(task) {
  return { ...task, history: task.history?.slice(), artifacts: task.artifacts?.map((artifact) => ({ ...artifact })) };
}
