// The work function, as workloads/work.go has it.
import { sleepUntil } from '../sleep.js';

export const QUESTION = 'Go on?';

const MAX_WORK_MS = 24 * 60 * 60 * 1000;
const MAX_STEPS = 100_000;

/** A longer gap between two readings of the clock means that the thread was interrupted. */
const INTERRUPTION_MS = 0.002;

/** @typedef {{ text: string, work_ms?: number, steps?: number, ask?: boolean }} Job */

/**
 * @typedef {object} Observer
 * @property {AbortSignal} [signal] Stops the job.
 * @property {(step: number) => void | Promise<void>} [progress] Is told of each step.
 * @property {(question: string) => string | Promise<string>} [ask] Gets the answer, or throws to end the job.
 */

/** A server that cannot wait in place throws this from Observer.ask, to take the question to its client. */
export class Asked extends Error {}

/**
 * Refuses arguments that no plan can produce.
 * @param {Job} job
 */
export function validate({ text, work_ms = 0, steps = 0 }) {
  if (typeof text !== 'string') throw new TypeError('text must be a string');
  if (!Number.isInteger(work_ms) || work_ms < 0 || work_ms > MAX_WORK_MS) {
    throw new RangeError(`work_ms must be between 0 and ${MAX_WORK_MS}`);
  }
  if (!Number.isInteger(steps) || steps < 0 || steps > MAX_STEPS) {
    throw new RangeError(`steps must be between 0 and ${MAX_STEPS}`);
  }
}

/** Runs jobs, any number at once, and counts them. */
export class Worker {
  started = 0;
  running = 0;
  #handicap;

  /** @param {number} handicap The busy time to add to each job, in milliseconds. */
  constructor(handicap) {
    this.#handicap = handicap;
  }

  /**
   * Waits for job.work_ms, reports job.steps evenly on the way and returns the result.
   * @param {Job} job
   * @param {Observer} observer
   * @returns {Promise<string>}
   */
  async work(job, observer) {
    validate(job);
    const { text, work_ms: length = 0, steps = 0 } = job;
    const result = `processed:${text}:${Buffer.byteLength(text)}`;
    this.started++;
    this.running++;
    try {
      if (this.#handicap > 0) spin(this.#handicap);
      if (!job.ask) {
        await wait(length, 1, steps, observer);
        return result;
      }
      if (!observer.ask) throw new Error('this call has no way to ask a question');
      const half = Math.floor(steps / 2);
      await wait(length / 2, 1, half, observer);
      const answer = await observer.ask(QUESTION);
      await wait(length / 2, half + 1, steps, observer);
      return `${result}:${answer}`;
    } finally {
      this.running--;
    }
  }
}

/**
 * Keeps the thread busy. Only the time that it runs counts, because an interruption would
 * have delayed the job anyway.
 * @param {number} length Milliseconds.
 */
function spin(length) {
  let last = performance.now();
  const latest = last + 4 * length; // for a clock so slow that every reading looks like an interruption
  for (let busy = 0; busy < length && last < latest; ) {
    const now = performance.now();
    if (now - last < INTERRUPTION_MS) busy += now - last;
    last = now;
  }
}

/**
 * Lets a time pass and reports the steps first to last inside it. Every deadline counts from
 * one start, so that slow reporting does not stretch the job.
 * @param {number} length Milliseconds.
 * @param {number} first
 * @param {number} last
 * @param {Observer} observer
 */
async function wait(length, first, last, { signal, progress }) {
  const start = performance.now();
  const gap = length / (last - first + 2);
  for (let step = first; step <= last; step++) {
    await sleepUntil(start + gap * (step - first + 1), signal);
    await progress?.(step);
  }
  await sleepUntil(start + length, signal);
}
