// The process around a server: its listener, TLS and token check, and the readings for bench.
// Every protocol gets the same one.
import { timingSafeEqual } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpuTime, hello, listen, tlsOptions } from '../control.js';
import { createListener } from './listener.js';
import { Worker } from './work.js';

/** @import { RequestListener } from 'node:http' */
/** @import { Duplex } from 'node:stream' */
/** @import { Control, Credentials } from '../control.js' */

/**
 * @typedef {object} Config
 * @property {Record<string, string> | null} options
 * @property {string} listen
 * @property {boolean} [http2]
 * @property {number} handicap_ns
 * @property {string} dir
 * @property {string} backend
 * @property {string} token
 * @property {boolean} require_token
 * @property {Credentials | null} tls
 * @property {import('./mcp-catalog.js').Catalog} [content]
 */

/**
 * What a protocol's server is given.
 * @typedef {object} Host
 * @property {Config} config
 * @property {Record<string, string | undefined>} options
 * @property {Worker} worker
 * @property {(authorization: unknown) => boolean} accepts Tells whether a header holds the token.
 */

/**
 * A protocol's server. One without a handler speaks on standard input and output.
 * @typedef {object} Server
 * @property {string[]} packages The packages that it rests on, with its SDK first.
 * @property {RequestListener} [handler]
 * @property {(connection: Duplex) => void} [grpc] Takes the port's HTTP/2 connections.
 */

export const REFUSAL = 'a valid bearer token is required';

const STATUS_FILE = '/proc/self/status';

/**
 * Runs a server until bench has gone.
 * @param {Control} control
 * @param {{ serve: (host: Host) => Server | Promise<Server> }} protocol
 */
export async function runServer(control, { serve }) {
  /** @type {Config} */
  const config = JSON.parse((await control.lines.next()).value);
  const worker = new Worker((config.handicap_ns ?? 0) / 1e6);
  const expected = Buffer.from(`Bearer ${config.token}`);
  /** @type {Host['accepts']} */
  const accepts = (authorization) => {
    const given = Buffer.from(String(authorization));
    return given.length === expected.length && timingSafeEqual(given, expected);
  };
  if (config.tls) await trustWebhooks(config.tls);

  const { packages, handler, grpc } = await serve({ config, options: config.options ?? {}, worker, accepts });
  let address = '';
  if (handler) {
    const guarded = config.require_token ? requireToken(accepts, handler) : handler;
    address = await listen(await createListener(config, guarded, grpc), config.listen);
  }
  control.send(hello(address, packages));

  for await (const line of control.lines) {
    const query = JSON.parse(line);
    if (query.profile) await (await import('./profile.js')).handleProfile(query.profile);
    const live = query.held ? (await import('./heap.cjs')).liveBytes() : undefined;
    const usage = readUsage(query.reset_peak);
    control.send({ ...usage, live_bytes: live, jobs_started: worker.started, jobs_running: worker.running });
  }
  if (config.dir) rmSync(config.dir, { recursive: true, force: true });
}

/**
 * Gives fetch the run's certificate. The A2A SDK calls webhooks with the global fetch alone.
 * @param {Credentials} credentials
 */
async function trustWebhooks(credentials) {
  const { Agent, setGlobalDispatcher } = await import('undici');
  setGlobalDispatcher(new Agent({ connect: tlsOptions(credentials) }));
}

/**
 * @param {Host['accepts']} accepts
 * @param {RequestListener} next
 * @returns {RequestListener}
 */
function requireToken(accepts, next) {
  return (request, response) => {
    if (accepts(request.headers.authorization) || request.url?.startsWith('/.well-known/')) next(request, response);
    else response.writeHead(401, { 'WWW-Authenticate': 'Bearer', 'Content-Type': 'text/plain' }).end(REFUSAL);
  };
}

/**
 * Reading the memory costs CPU itself, so it stays outside the measured span at both ends.
 * @param {boolean} startsSpan
 */
function readUsage(startsSpan) {
  if (!startsSpan) return { cpu_ns: cpuTime(), ...readMemory() };
  try {
    writeFileSync('/proc/self/clear_refs', '5');
  } catch {
    // Only Linux can reset the peak.
  }
  return { ...readMemory(), cpu_ns: cpuTime() };
}

/** Returns the resident size and its peak, or zeros on a system without Linux's /proc. */
function readMemory() {
  const status = existsSync(STATUS_FILE) ? readFileSync(STATUS_FILE, 'utf8') : '';
  /** @param {RegExp} field */
  const bytes = (field) => Number(status.match(field)?.[1] ?? 0) * 1024;
  return { rss_bytes: bytes(/^VmRSS:\s*(\d+)/m), peak_rss_bytes: bytes(/^VmHWM:\s*(\d+)/m) };
}
