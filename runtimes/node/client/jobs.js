import { Failure } from './failure.js';

/** @import { Status } from '../server/jobs.js' */
/** @import { Update } from './operation.js' */

/**
 * Reads the status message of the application's own job table.
 * @param {Status} status
 * @returns {Update}
 */
export function readStatus({ job, state, text, error }) {
  if (state === 'completed') return { id: job, completed: true, result: text };
  if (state === 'submitted' || state === 'working') return { id: job };
  throw new Failure('job_failed', `the job is ${state}${error ? `: ${error}` : ''}`);
}
