// The work function behind bare JSON-RPC 2.0, which is the baseline.
//
// It stands directly on node:http, the one layer that both SDKs share. Above that, the A2A SDK
// needs Express and the MCP SDK turns each request into a web Request. Those layers come with
// the choice of an SDK, so they count as part of what it adds.
import { readBody } from '../body.js';
import { MAX_REQUEST_BYTES, messageOf } from '../control.js';
import { JobTable, UnknownJob } from './jobs.js';

/** @import { ServerResponse } from 'node:http' */
/** @import { Host, Server } from './host.js' */
/** @import { Ref, Status } from './jobs.js' */
/** @import { Job, Worker } from './work.js' */

/** @typedef {{ jsonrpc: string, id?: string | number | null, method: string, params: Job & Ref }} Call */

// The first four codes are JSON-RPC's own, and the others the application's.
const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;
const JOB_FAILED = -32000;
const UNKNOWN_JOB = -32001;

/**
 * @param {Host} host
 * @returns {Server}
 */
export function serve({ worker }) {
  const table = new JobTable(worker);
  /**
   * @param {Call} call
   * @param {ServerResponse} response
   */
  async function answer({ id = null, method, params }, response) {
    switch (method) {
      case 'work': {
        const text = await worker.work(params, { signal: hangUp(params, response) });
        return reply(response, { jsonrpc: '2.0', id, result: { text } });
      }
      case 'stream':
        return stream(worker, id, params, response);
      case 'start':
      case 'status':
      case 'cancel':
      case 'answer':
        return reply(response, { jsonrpc: '2.0', id, result: table[method](params) });
      default:
        return refuse(response, id, METHOD_NOT_FOUND, 'method not found');
    }
  }

  return {
    packages: [],
    async handler(request, response) {
      if (request.url !== '/') return void response.writeHead(404).end();
      if (request.method !== 'POST') return void response.writeHead(405, { Allow: 'POST' }).end();
      /** @type {Call | undefined} */
      let call;
      try {
        call = JSON.parse((await readBody(request, MAX_REQUEST_BYTES)).toString());
        if (call?.jsonrpc !== '2.0') refuse(response, call?.id, INVALID_REQUEST, 'jsonrpc must be "2.0"');
        else await answer(call, response);
      } catch (error) {
        refuse(response, call?.id, call ? codeOf(error) : PARSE_ERROR, messageOf(error));
      }
    },
  };
}

/** @param {unknown} error */
function codeOf(error) {
  if (error instanceof UnknownJob) return UNKNOWN_JOB;
  return error instanceof TypeError ? INVALID_PARAMS : JOB_FAILED;
}

/**
 * Returns a signal that stops a job when its client leaves. A job that does not wait needs none.
 * @param {Job} job
 * @param {ServerResponse} response
 */
function hangUp(job, response) {
  if (!job.work_ms) return undefined;
  const stop = new AbortController();
  response.on('close', () => response.writableEnded || stop.abort());
  return stop.signal;
}

/**
 * Sends each change of state as a reply to the one request.
 * @param {Worker} worker
 * @param {Call['id']} id
 * @param {Job} job
 * @param {ServerResponse} response
 */
async function stream(worker, id, job, response) {
  const signal = hangUp(job, response);
  /** @param {Status} result */
  const send = (result) => void response.write(`data: ${JSON.stringify({ jsonrpc: '2.0', id, result })}\n\n`);
  response.writeHead(200, { 'Content-Type': 'text/event-stream', 'Cache-Control': 'no-cache' });
  send({ state: 'submitted' });
  send({ state: 'working' });
  try {
    const text = await worker.work(job, { signal, progress: (step) => send({ state: 'working', step }) });
    send({ state: 'completed', text });
  } catch (error) {
    send({ state: 'failed', error: messageOf(error) });
  }
  response.end();
}

/**
 * @param {ServerResponse} response
 * @param {Call['id']} id
 * @param {number} code
 * @param {string} message
 */
function refuse(response, id, code, message) {
  reply(response, { jsonrpc: '2.0', id: id ?? null, error: { code, message } });
}

/**
 * @param {ServerResponse} response
 * @param {object} message
 */
function reply(response, message) {
  response.setHeader('Content-Type', 'application/json');
  response.end(JSON.stringify(message));
}
