import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Waits until a time on the clock of performance.now. It is never early, and on an idle machine
 * about a millisecond late at most. A plain timer can fire early, which would hide some of a
 * protocol's cost, and it takes a millisecond even when it is set to zero.
 * @param {number} deadline
 * @param {AbortSignal} [signal]
 */
export async function sleepUntil(deadline, signal) {
  signal?.throwIfAborted();
  for (let left = deadline - performance.now(); left > 0; left = deadline - performance.now()) {
    await sleep(Math.ceil(left), undefined, { signal });
  }
}
