// The agent's gRPC binding, in both versions.
import { LegacyA2AService, legacyGrpcService } from '@a2a-js/sdk/compat/v0_3/server/grpc';
import { A2AService, grpcService, UserBuilder } from '@a2a-js/sdk/server/grpc';
import { Server, ServerCredentials, ServerInterceptingCall, status } from '@grpc/grpc-js';
import { MAX_REQUEST_BYTES } from '../control.js';
import { REFUSAL } from './host.js';

/** @import { Duplex } from 'node:stream' */
/** @import { A2ARequestHandler } from '@a2a-js/sdk/server' */
/** @import { ServerInterceptor } from '@grpc/grpc-js' */
/** @import { Host } from './host.js' */

/**
 * Returns what takes a new connection. Any TLS has been ended before that.
 * @param {Host} host
 * @param {A2ARequestHandler} requestHandler
 * @returns {(connection: Duplex) => void}
 */
export function serveGrpc(host, requestHandler) {
  const server = new Server({
    'grpc.max_receive_message_length': MAX_REQUEST_BYTES,
    interceptors: host.config.require_token ? [requireToken(host)] : [],
  });
  const options = { requestHandler, userBuilder: UserBuilder.noAuthentication };
  server.addService(A2AService, grpcService(options));
  server.addService(LegacyA2AService, legacyGrpcService(options));
  const injector = server.createConnectionInjector(ServerCredentials.createInsecure());
  return (connection) => injector.injectConnection(connection);
}

/**
 * @param {Host} host
 * @returns {ServerInterceptor}
 */
function requireToken({ accepts }) {
  return (_method, call) =>
    new ServerInterceptingCall(call, {
      start: (listen) =>
        listen({
          onReceiveMetadata(metadata, next) {
            if (metadata.get('authorization').some(accepts)) next(metadata);
            else call.sendStatus({ code: status.UNAUTHENTICATED, details: REFUSAL });
          },
        }),
    });
}
