// Preloaded with --import, this keeps server-everything on loopback and prints its
// address. By itself it listens on every interface, and one of its tools shows its environment.
import { Server } from 'node:net';

const listen = Server.prototype.listen;

/**
 * @this {Server}
 * @param {unknown[]} given The port, then a callback.
 */
Server.prototype.listen = function (...given) {
  const [port, ...rest] = given;
  this.once('listening', () => {
    const bound = /** @type {import('node:net').AddressInfo} */ (this.address());
    console.log(`http://${bound.address}:${bound.port}`);
  });
  return Reflect.apply(listen, this, [Number(port), '127.0.0.1', ...rest]);
};
