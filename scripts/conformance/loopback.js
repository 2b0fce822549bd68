// Preloaded with --import, this keeps the suite's servers on loopback. A host given to listen would be
// looked up first, and the suite reads its port at once, so the address is set one level below that.
import { Server } from 'node:net';

/** @typedef {(address: string | null, port: number, family: number, ...rest: unknown[]) => void} Bind */
const bind = /** @type {Bind} */ (Reflect.get(Server.prototype, '_listen2'));

/**
 * @this {Server}
 * @type {Bind}
 */
function bindLoopback(_address, port, _family, ...rest) {
  bind.call(this, '127.0.0.1', port, 4, ...rest);
}

Reflect.set(Server.prototype, '_listen2', bindLoopback);
