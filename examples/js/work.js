// The work function, as workloads/work.go has it.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';

/** Leaves room for the largest payload of a plan, 16 MiB, in base64. */
export const MAX_REQUEST_BYTES = 32 * 1024 * 1024;

export const Job = z.object({
  text: z.string(),
  work_ms: z.int().min(0).max(24 * 60 * 60 * 1000).default(0),
  steps: z.int().min(0).max(100_000).default(0),
});

/**
 * @typedef {object} Observer
 * @property {AbortSignal} signal Stops the job.
 * @property {(step: number) => void | Promise<void>} [progress] Is told of each step.
 */

/**
 * Waits for job.work_ms, reports job.steps evenly on the way and returns the result.
 * @param {z.infer<typeof Job>} job
 * @param {Observer} observer
 * @returns {Promise<string>}
 */
export async function work(job, observer) {
  await wait(job.work_ms, 1, job.steps, observer);
  return `processed:${job.text}:${Buffer.byteLength(job.text)}`;
}

/**
 * Every deadline counts from one start, so that slow reporting does not stretch the job.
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

/**
 * A timer takes a millisecond even when set to zero, which would pass for the protocol's
 * cost. It can also fire early, which would hide some of that cost.
 * @param {number} deadline
 * @param {AbortSignal} signal
 */
async function sleepUntil(deadline, signal) {
  signal.throwIfAborted();
  for (let left; (left = deadline - performance.now()) > 0; ) {
    await sleep(left, undefined, { signal });
  }
}
