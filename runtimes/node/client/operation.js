// One operation in each of the four modes, timed on this process's clock. It matches
// internal/drive/pace, and knows no protocol.
import { sleepUntil } from '../sleep.js';
import { Failure } from './failure.js';

/** @import { Webhook } from '../server/jobs.js' */
/** @import { Job } from '../server/work.js' */
/** @import { Receiver } from './receiver.js' */

/**
 * @typedef {object} Operation
 * @property {'blocking' | 'polling' | 'streaming' | 'push'} mode
 * @property {Job} job
 * @property {number} poll_ns
 * @property {number} timeout_ns
 * @property {boolean} reuse
 */

/**
 * What one message says about a job.
 * @typedef {{ id?: string, completed?: boolean, result?: string }} Update
 */

/**
 * A protocol's single calls. Each throws if the job has failed.
 * @typedef {object} Client
 * @property {string} revision
 * @property {Partial<Record<Operation['mode'], string>>} [lacks] The reason for each mode that cannot be used.
 * @property {(job: Job, signal: AbortSignal) => Promise<Update>} call
 * @property {(job: Job, signal: AbortSignal, webhook?: Webhook) => Promise<Update>} start
 * @property {(id: string, signal: AbortSignal) => Promise<Update>} status
 * @property {(job: Job, signal: AbortSignal, emit: (update: Update) => void) => Promise<void>} stream
 * @property {(body: string) => Update} callback
 * @property {() => Promise<void>} [close]
 */

/** Gathers what a server says about one job, and when. Times are in milliseconds. */
class Timeline {
  start = performance.now();
  firstEvent = 0;
  done = 0;
  id = '';
  result = '';

  /** @param {Update} update */
  note({ id, completed, result }) {
    if (completed) this.done = performance.now();
    this.id ||= id ?? '';
    if (id && id !== this.id) throw new Failure('wrong_id', `asked about the job ${this.id} and heard of ${id}`);
    if (result) this.result = result;
  }

  /** @param {Update} update */
  noteEvent(update) {
    this.firstEvent ||= performance.now();
    if (!this.done) this.note(update);
  }
}

/**
 * Does one operation and returns its reply to bench.
 * @param {Client} client
 * @param {Receiver} receiver
 * @param {number} id
 * @param {Operation} operation
 * @param {AbortSignal} signal
 */
export async function perform(client, receiver, id, { mode, job, poll_ns }, signal) {
  const timeline = new Timeline();
  switch (mode) {
    case 'blocking':
      timeline.note(await client.call(job, signal));
      break;
    case 'polling':
      timeline.note(await client.start(job, signal));
      while (!timeline.done) {
        await sleepUntil(performance.now() + poll_ns / 1e6, signal);
        timeline.note(await client.status(timeline.id, signal));
      }
      break;
    case 'streaming':
      await client.stream(job, signal, (update) => timeline.noteEvent(update));
      if (!timeline.done) throw new Failure('truncated', 'the stream ended before its final event');
      break;
    case 'push':
      await push(client, receiver, id, job, signal, timeline);
  }
  const { start, firstEvent, done, result } = timeline;
  if (!done) throw new Failure('job_failed', 'the call returned before its job was done');
  return {
    result,
    start_ns: nanoseconds(start),
    first_event_ns: firstEvent && nanoseconds(firstEvent - start),
    done_ns: nanoseconds(done - start),
  };
}

/**
 * Ends at the callback that completes the job, which can overtake the reply that names the job.
 * @param {Client} client
 * @param {Receiver} receiver
 * @param {number} id
 * @param {Job} job
 * @param {AbortSignal} signal
 * @param {Timeline} timeline
 */
async function push(client, receiver, id, job, signal, timeline) {
  /** @type {(fault?: unknown) => void} */
  let end;
  const ended = new Promise((resolve) => (end = resolve));
  signal.addEventListener('abort', () => end(signal.reason));
  const { webhook, close } = receiver.open(id, (callback) => {
    try {
      if (callback instanceof Failure) throw callback;
      timeline.noteEvent(client.callback(callback));
      if (timeline.done) end();
    } catch (error) {
      end(error);
    }
  });
  try {
    const started = await client.start(job, signal, webhook);
    // As in the Go driver, a callback counts from its arrival, even if this reply came later.
    timeline.note({ id: started.id });
    const fault = await ended;
    if (fault) throw fault;
    if (!timeline.result) timeline.note(await client.status(timeline.id, signal));
  } finally {
    close();
  }
}

/** @param {number} milliseconds */
function nanoseconds(milliseconds) {
  return Math.round(milliseconds * 1e6);
}
