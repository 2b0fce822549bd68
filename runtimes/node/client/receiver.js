// Takes the callbacks of push. Each operation has a path of its own.
import { randomUUID } from 'node:crypto';
import * as http from 'node:http';
import * as https from 'node:https';
import { readBody } from '../body.js';
import { listen, tlsOptions } from '../control.js';
import { Failure } from './failure.js';

/** @import { Credentials } from '../control.js' */
/** @import { Link } from './link.js' */

/** @typedef {(callback: string | Failure) => void} Listener */

const MAX_CALLBACK_BYTES = 128 * 1024 * 1024;

export class Receiver {
  /** This is where the server reaches the receiver. */
  url = '';
  /** The token has the length of the Go driver's, so that the messages have one size. */
  #token = randomUUID().replaceAll('-', '').slice(0, 26);
  /** @type {Map<string | undefined, Listener>} */
  #listeners = new Map();
  #link;

  /** @param {Link} link */
  constructor(link) {
    this.#link = link;
  }

  /** @param {Credentials | null} tls */
  listen(tls) {
    const options = { keepAliveTimeout: 0 };
    const server = tls ? https.createServer({ ...options, ...tlsOptions(tls) }) : http.createServer(options);
    return listen(server.on('request', (request, response) => this.#receive(request, response)));
  }

  /**
   * Passes an operation's callbacks to a listener, until close is called.
   * @param {number} id
   * @param {Listener} listener
   */
  open(id, listener) {
    const path = `/${id.toString(16).padStart(8, '0')}`;
    this.#listeners.set(path, listener);
    return { webhook: { url: this.url + path, token: this.#token }, close: () => this.#listeners.delete(path) };
  }

  /**
   * @param {http.IncomingMessage} request
   * @param {http.ServerResponse} response
   */
  async #receive(request, response) {
    const link = this.#link;
    link.counts.callbacks++;
    link.unfinished++;
    response.on('close', () => link.unfinished--);
    if (!link.reuse) response.setHeader('Connection', 'close');
    // Without a listener, this is a late word about a finished job, and no fault.
    const listener = this.#listeners.get(request.url);
    // The SDKs do not agree on the header's name.
    if (!request.rawHeaders.some((field) => field === this.#token || field === `Bearer ${this.#token}`)) {
      listener?.(new Failure('bad_token', 'a callback came without the token that the server was given'));
      response.writeHead(401).end();
      return;
    }
    try {
      const body = await readBody(request, MAX_CALLBACK_BYTES);
      link.counts.response_body_bytes += body.length;
      listener?.(body.toString());
      response.writeHead(204).end();
    } catch {
      listener?.(new Failure('truncated', 'a callback could not be read to its end'));
      response.writeHead(400).end();
    }
  }
}
