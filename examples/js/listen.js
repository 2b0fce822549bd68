import { once } from 'node:events';
import { createServer } from 'node:http';

/**
 * Listens on loopback and prints the address. Port 0 takes a free one.
 * @param {string | undefined} port
 * @param {(origin: string) => import('node:http').RequestListener} makeHandler
 */
export async function listen(port, makeHandler) {
  // Node's default closes a connection after 5 idle seconds, less than a pause between two cells can last.
  const server = createServer({ keepAliveTimeout: 0 }).listen(Number(port ?? 0), '127.0.0.1');
  await once(server, 'listening');
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());
  const origin = `http://127.0.0.1:${address.port}`;
  server.on('request', makeHandler(origin));
  console.log(origin);
}
