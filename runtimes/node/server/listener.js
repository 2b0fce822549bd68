// The socket side of a server, with the same settings for every protocol.
import * as http from 'node:http';
import * as https from 'node:https';
import * as net from 'node:net';
import * as tls from 'node:tls';
import { tlsOptions } from '../control.js';

/** @import { Duplex } from 'node:stream' */
/** @import { Config } from './host.js' */

/** By default Node closes a connection after 5 idle seconds, and a pause between two cells can be longer. */
const HTTP_OPTIONS = { keepAliveTimeout: 0, noDelay: true };

/**
 * @param {Config} config
 * @param {http.RequestListener} handler
 * @param {(connection: Duplex) => void} [grpc]
 * @returns {Promise<net.Server>}
 */
export async function createListener(config, handler, grpc) {
  const secure = config.tls && tlsOptions(config.tls);
  if (grpc) return shareWithGrpc(secure, http.createServer(HTTP_OPTIONS, handler), grpc);
  if (config.http2) {
    const http2 = await import('node:http2');
    // Node gives an HTTP/2 request and its reply the interface that they have in HTTP/1.
    const server = secure ? http2.createSecureServer(secure) : http2.createServer();
    return /** @type {net.Server} */ (server).on('request', handler);
  }
  if (secure) return https.createServer({ ...HTTP_OPTIONS, ...secure }, handler);
  return http.createServer(HTTP_OPTIONS, handler);
}

/**
 * Tells whether a server is for this machine alone. The MCP SDK then asks for checks against DNS rebinding.
 * @param {Config} config
 */
export function onLoopback(config) {
  return /^$|^(127\.|localhost:|\[::1\])/.test(config.listen);
}

/**
 * Shares one port between HTTP/1 and gRPC, so that an arm has one address. Each connection is
 * handed over whole, so nothing is added to its calls.
 * @param {tls.TlsOptions | null} secure
 * @param {http.Server} web
 * @param {(connection: Duplex) => void} grpc
 */
function shareWithGrpc(secure, web, grpc) {
  if (secure) {
    return tls.createServer({ ...secure, noDelay: true, ALPNProtocols: ['h2', 'http/1.1'] }, (socket) => {
      if (socket.alpnProtocol === 'h2') grpc(socket);
      else web.emit('connection', socket);
    });
  }
  return net.createServer({ noDelay: true }, (socket) => {
    socket.on('error', () => socket.destroy());
    socket.once('data', (opening) => {
      socket.pause().unshift(opening);
      // HTTP/2's preface opens with the method PRI.
      if (opening.toString('latin1', 0, 3) === 'PRI') return grpc(socket);
      web.emit('connection', socket);
      socket.resume();
    });
  });
}
