// What an application must build when its protocol has no tasks: a table of running jobs, their
// status message and a webhook. It matches arms/jobs.
import { randomUUID } from 'node:crypto';
import { messageOf } from '../control.js';
import { validate } from './work.js';

/** @import { Job, Worker } from './work.js' */

/** @typedef {'submitted' | 'working' | 'input_required' | 'completed' | 'failed' | 'canceled'} State */
/** @typedef {{ job?: string, state: State, step?: number, text?: string, question?: string, error?: string }} Status */
/** @typedef {{ url: string, token: string }} Webhook */
/** @typedef {{ job: string, answer?: string }} Ref */
/** @typedef {{ status: Status, stop: AbortController, answer?: (text: string) => void }} Entry */

/** The table forgets its oldest finished jobs beyond this many. */
const KEEP_FINISHED = 100_000;

/** This is how long the A2A SDK waits for a webhook. */
const WEBHOOK_TIMEOUT_MS = 5000;

export class UnknownJob extends Error {}

/** Runs jobs in the background and remembers them, in memory. */
export class JobTable {
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  /** @type {string[]} The ids of finished jobs, as a ring. */
  #finished = [];
  #oldest = 0;
  #worker;

  /** @param {Worker} worker */
  constructor(worker) {
    this.#worker = worker;
  }

  /**
   * Begins a job and returns at once.
   * @param {Job & { webhook?: Webhook }} order
   * @returns {Status}
   */
  start(order) {
    validate(order);
    // The id has the length of the Go servers' ids, so that the messages have one size.
    const id = randomUUID().replaceAll('-', '').slice(0, 26);
    /** @type {Entry} */
    const entry = { status: { job: id, state: 'submitted' }, stop: new AbortController() };
    this.#entries.set(id, entry);
    setImmediate(() => this.#run(id, entry, order)); // after the reply
    return entry.status;
  }

  /** @param {Ref} ref */
  status(ref) {
    return this.#find(ref).status;
  }

  /** @param {Ref} ref */
  cancel(ref) {
    const entry = this.#find(ref);
    if (['completed', 'failed', 'canceled'].includes(entry.status.state)) throw new Error('the job has finished');
    entry.status = { job: ref.job, state: 'canceled' };
    entry.stop.abort();
    entry.answer?.(''); // wakes a job that waits, so that it sees the signal
    return entry.status;
  }

  /**
   * Lets a job that asked a question go on from where it waits.
   * @param {Ref} ref
   */
  answer(ref) {
    const entry = this.#find(ref);
    if (entry.status.state !== 'input_required') throw new Error('the job has asked nothing');
    entry.status = { job: ref.job, state: 'working' };
    entry.answer?.(ref.answer ?? '');
    return entry.status;
  }

  /** @param {Ref} ref */
  #find({ job }) {
    const entry = this.#entries.get(job);
    if (!entry) throw new UnknownJob('unknown job');
    return entry;
  }

  /**
   * @param {string} id
   * @param {Entry} entry
   * @param {Job & { webhook?: Webhook }} order
   */
  async #run(id, entry, order) {
    const { signal } = entry.stop;
    const { webhook } = order;
    let posted = Promise.resolve();
    /** @param {Status} change */
    const report = (change) => {
      if (signal.aborted && change.state !== 'canceled') return;
      const status = (entry.status = { job: id, ...change });
      // As in the A2A SDK, the posts keep their order and the job does not wait for them.
      if (webhook) posted = posted.then(() => post(webhook, status));
    };
    report({ state: 'submitted' });
    report({ state: 'working' });
    try {
      const text = await this.#worker.work(order, {
        signal,
        progress: (step) => report({ state: 'working', step }),
        ask(question) {
          report({ state: 'input_required', question });
          return new Promise((resolve) => (entry.answer = resolve));
        },
      });
      report({ state: 'completed', text });
    } catch (error) {
      report(signal.aborted ? { state: 'canceled' } : { state: 'failed', error: messageOf(error) });
    }
    this.#entries.delete(this.#finished[this.#oldest]);
    this.#finished[this.#oldest] = id;
    this.#oldest = (this.#oldest + 1) % KEEP_FINISHED;
  }
}

/**
 * Tries once, with fetch and a timeout, as the A2A SDK does.
 * @param {Webhook} webhook
 * @param {Status} status
 */
async function post({ url, token }, status) {
  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(), WEBHOOK_TIMEOUT_MS);
  try {
    const headers = { 'Content-Type': 'application/json', Authorization: `Bearer ${token}` };
    await fetch(url, { method: 'POST', headers, body: JSON.stringify(status), signal: giveUp.signal });
  } catch (error) {
    console.error(`webhook: ${messageOf(error)}`);
  } finally {
    clearTimeout(timer);
  }
}
