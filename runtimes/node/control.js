// The connection to bench, and what servers and clients both tell it.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

/** @import { AddressInfo, Server } from 'node:net' */
/** @import { SecureContextOptions } from 'node:tls' */

/**
 * @typedef {object} Control
 * @property {AsyncIterableIterator<string>} lines The messages from bench, until it has gone.
 * @property {(message: object | string) => void} send
 */

/**
 * A certificate that is its own authority, and its key. Each is PEM in base64.
 * @typedef {{ cert: string, key: string, mutual?: boolean }} Credentials
 */

/** The largest request that a server takes: a plan's largest payload in base64, with its envelope. */
export const MAX_REQUEST_BYTES = 32 * 1024 * 1024;

/** The one package of the MCP SDK's 1.x line. */
export const MCP_V1 = '@modelcontextprotocol/sdk';

/**
 * Names a protocol's module. Only an installation for the MCP SDK's 1.x line has that package.
 * @param {string} protocol
 */
export function moduleOf(protocol) {
  return protocol === 'mcp' && existsSync(new URL(`node_modules/${MCP_V1}`, import.meta.url)) ? 'mcp-v1' : protocol;
}

/** @returns {Promise<Control>} */
export async function connectToBench() {
  const [, host, port, password] = process.env.WIRECOST_CONTROL?.match(/^(.+):(\d+) (.+)$/) ?? [];
  if (!password) throw new Error('this program is started by bench');
  const socket = connect({ host, port: Number(port), noDelay: true });
  await once(socket, 'connect');
  const reader = createInterface({ input: socket }).on('error', () => reader.close());
  /** @type {Control} */
  const control = {
    lines: reader[Symbol.asyncIterator](),
    send: (message) => void socket.write(`${JSON.stringify(message)}\n`),
  };
  control.send(password);
  return control;
}

/**
 * Returns the first message to bench.
 * @param {string} address
 * @param {string[]} packages The installed packages that are in use, with the protocol's SDK first.
 */
export function hello(address, packages) {
  const versions = packages.map((name) => [
    name,
    JSON.parse(readFileSync(new URL(`node_modules/${name}/package.json`, import.meta.url), 'utf8')).version,
  ]);
  const entry = packages[0] === MCP_V1 ? `${MCP_V1}/types.js` : packages[0]; // that package has no main module
  return {
    address,
    runtime: `node ${process.versions.node}`,
    modules: Object.fromEntries(versions),
    sdk_path: entry && fileURLToPath(new URL('.', import.meta.resolve(entry))),
  };
}

/** Returns the user and system time of all threads so far, in nanoseconds. */
export function cpuTime() {
  const { user, system } = process.cpuUsage();
  return (user + system) * 1000;
}

/**
 * Returns the TLS settings of either end of a connection.
 * @param {Credentials} credentials
 * @returns {SecureContextOptions & { requestCert: boolean }}
 */
export function tlsOptions({ cert, key, mutual = false }) {
  const pem = Buffer.from(cert, 'base64');
  return { cert: pem, ca: pem, key: Buffer.from(key, 'base64'), minVersion: 'TLSv1.3', requestCert: mutual };
}

/**
 * Listens on HOST:PORT, or on a free port of loopback, and returns the address.
 * @param {Server} server
 * @param {string} [address]
 */
export async function listen(server, address) {
  const [, host, port] = (address || '127.0.0.1:0').match(/^\[?(.*?)\]?:(\d+)$/) ?? [];
  // Go's servers get the system's longest queue of new connections, and Node's default is 511.
  await once(server.listen({ host: host || undefined, port: Number(port), backlog: 65535 }), 'listening');
  const bound = /** @type {AddressInfo} */ (server.address());
  return bound.family === 'IPv6' ? `[${bound.address}]:${bound.port}` : `${bound.address}:${bound.port}`;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
