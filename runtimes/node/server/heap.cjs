// What the heap holds, for a soak. A user's server loads this file through NODE_OPTIONS, so it is CommonJS, which
// any Node can preload, and it does nothing until bench asks.
const { connect } = require('node:net');
const { getHeapSpaceStatistics, setFlagsFromString } = require('node:v8');
const { runInNewContext } = require('node:vm');
const { isMainThread } = require('node:worker_threads');

/** @type {(() => void) | undefined} */
let collect;

/** Returns the memory in use after a full collection, without the code that V8 goes on compiling. */
function liveBytes() {
  if (!collect) {
    setFlagsFromString('--expose-gc');
    setFlagsFromString('--no-flush-bytecode'); // Dropping the code of the start would hide a leak for a while.
    collect = /** @type {() => void} */ (runInNewContext('gc'));
  }
  collect(); // Buffers are freed by the collection after their owners'.
  collect();
  const spaces = getHeapSpaceStatistics().filter((space) => !space.space_name.includes('code'));
  return spaces.reduce((sum, space) => sum + space.space_used_size, process.memoryUsage().external);
}

const [port, password] = (process.env.WIRECOST_PROFILE ?? '').split(' ');
if (password && isMainThread) {
  const socket = connect(Number(port), '127.0.0.1').unref();
  socket.on('error', () => socket.destroy()).on('data', () => socket.write(`${liveBytes()}\n`));
  socket.write(`${JSON.stringify({ password, pid: process.pid })}\n`);
}

module.exports = { liveBytes };
