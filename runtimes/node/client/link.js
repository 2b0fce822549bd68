// A client's way to its server: Node's own fetch, with the arm's headers and TLS, and with a count
// of the messages. Bench counts the bytes on the socket.
import { Agent } from 'undici';
import { tlsOptions } from '../control.js';
import { Failure } from './failure.js';

/** @import { Dispatcher } from 'undici' */
/** @import { Config } from './host.js' */

/** By default fetch closes a connection after 4 idle seconds, and a pause between two cells can be longer. */
const IDLE_MS = 10 * 60 * 1000;

/** A client may put Link.fetch in the place of the global one. */
const { fetch } = globalThis;

export class Link {
  counts = { round_trips: 0, events: 0, callbacks: 0, request_body_bytes: 0, response_body_bytes: 0 };
  /** This is the number of calls and callbacks that have not been counted to their end. */
  unfinished = 0;
  /** Without reuse, each request has a connection of its own. */
  reuse = true;
  #reusing;
  #closing;

  /** @param {Config} config */
  constructor({ tls, headers }) {
    // An operation has one deadline, so the agents' own limits of five minutes are off.
    const options = { connect: tls ? tlsOptions(tls) : {}, headersTimeout: 0, bodyTimeout: 0 };
    /** @type {Dispatcher.DispatcherComposeInterceptor} */
    const counting = (dispatch) => (request, handler) =>
      dispatch({ ...request, headers: { ...request.headers, ...headers } }, this.#count(request.method, handler));
    this.#reusing = new Agent({ ...options, keepAliveTimeout: IDLE_MS }).compose(counting);
    this.#closing = new Agent({ ...options, pipelining: 0 }).compose(counting);
  }

  /** @type {typeof fetch} */
  fetch = async (url, init) => {
    this.counts.round_trips++;
    if (typeof init?.body === 'string') this.counts.request_body_bytes += Buffer.byteLength(init.body);
    const dispatcher = this.reuse ? this.#reusing : this.#closing;
    const response = await fetch(url, Object.assign({}, init, { dispatcher }));
    // An SDK would turn a refusal's status into prose. A server may refuse MCP's standing stream with 405.
    if (response.ok || response.status === 405) return response;
    const { status, statusText } = response;
    throw new Failure(`http_${status}`, `HTTP ${status} ${statusText}: ${await response.text()}`, status);
  };

  /**
   * Counts a reply's chunks as they pass, so that no body is copied or read twice on the clock.
   * @param {string} method
   * @param {Dispatcher.DispatchHandlers} next
   * @returns {Dispatcher.DispatchHandlers}
   */
  #count(method, next) {
    /** @type {Buffer[] | undefined} */
    let stream;
    // Only a POST is waited for, since MCP's standing stream is a GET that never ends.
    const awaited = method === 'POST' ? 1 : 0;
    this.unfinished += awaited;
    const finish = () =>
      setImmediate(() => {
        if (stream) this.counts.events += countEvents(Buffer.concat(stream).toString('latin1'));
        this.unfinished -= awaited;
      });
    return {
      onConnect: (abort) => next.onConnect?.(abort),
      onResponseStarted: () => next.onResponseStarted?.(),
      onHeaders(status, headers, resume, statusText) {
        if (headers.some((field) => field.includes('text/event-stream'))) stream = [];
        return next.onHeaders?.(status, headers, resume, statusText) ?? true;
      },
      onData: (chunk) => {
        this.counts.response_body_bytes += chunk.length;
        stream?.push(chunk);
        return next.onData?.(chunk) ?? true;
      },
      onComplete(trailers) {
        finish();
        next.onComplete?.(trailers);
      },
      onError(error) {
        finish();
        next.onError?.(error);
      },
    };
  }
}

/**
 * Counts the server-sent events that have data.
 * @param {string} stream
 */
function countEvents(stream) {
  return stream.split('\n\n').filter((event) => /^data: ?\S/m.test(event)).length;
}
