// Lets bench profile a user's server. Node loads this file at its start, since NODE_OPTIONS names it.
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { setFlagsFromString } from 'node:v8';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) {
  // V8's samplers would count an inlined function for its caller, and so hide the very name that is sought.
  setFlagsFromString('--no-turbo-inlining');
  setFlagsFromString('--no-maglev-inlining');
  const [port, password] = (process.env.WIRECOST_PROFILE ?? '').split(' ');
  const socket = connect(Number(port), '127.0.0.1').unref();
  socket.write(`${JSON.stringify({ password, pid: process.pid })}\n`);
  createInterface(socket)
    .on('error', () => socket.destroy())
    .on('line', async (line) => {
      await (await import('./profile.js')).handleProfile(JSON.parse(line));
      socket.write('null\n');
    });
}
