// The official A2A client's gRPC transport, with the arm's headers and TLS and a count of the messages.
import { GrpcTransportFactory } from '@a2a-js/sdk/client/grpc';
import { credentials, InterceptingCall } from '@grpc/grpc-js';

/** @import { Interceptor } from '@grpc/grpc-js' */
/** @import { Config } from './host.js' */
/** @import { Link } from './link.js' */

/**
 * @param {Config} config
 * @param {Link} link
 */
export function grpcTransportFactory({ url, tls, headers }, { counts }) {
  process.env.no_grpc_proxy = new URL(url).hostname; // gRPC would send even loopback through HTTP_PROXY

  /** @type {Interceptor} */
  const counting = (options, nextCall) => {
    // Each call has a definition of its own, and only its encoder and decoder see the sizes.
    const method = options.method_definition;
    const { requestSerialize, responseDeserialize } = method;
    counts.round_trips++;
    method.requestSerialize = (message) => {
      const bytes = requestSerialize(message);
      counts.request_body_bytes += bytes.length;
      return bytes;
    };
    method.responseDeserialize = (bytes) => {
      counts.response_body_bytes += bytes.length;
      if (method.responseStream) counts.events++;
      return responseDeserialize(bytes);
    };
    return new InterceptingCall(nextCall(options), {
      start(metadata, listener, next) {
        for (const [name, value] of Object.entries(headers ?? {})) metadata.set(name, value);
        next(metadata, listener);
      },
    });
  };

  const [cert, key] = tls ? [tls.cert, tls.key].map((pem) => Buffer.from(pem, 'base64')) : [];
  return new GrpcTransportFactory({
    grpcChannelCredentials: tls ? credentials.createSsl(cert, key, cert) : credentials.createInsecure(),
    grpcCallOptions: { interceptors: [counting] },
    legacyCompat: { enabled: true },
  });
}
