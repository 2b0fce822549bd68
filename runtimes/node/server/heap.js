// What the heap holds, for a soak. It is loaded only then, since it changes a flag of V8.
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

setFlagsFromString('--expose-gc');
/** @type {() => void} */
const collect = runInNewContext('gc');

/** Returns the memory in use after a full collection, without the code that V8 goes on compiling. */
export function liveBytes() {
  collect(); // Buffers are freed by the collection after their owners'.
  collect();
  const spaces = getHeapSpaceStatistics().filter((space) => !space.space_name.includes('code'));
  return spaces.reduce((sum, space) => sum + space.space_used_size, process.memoryUsage().external);
}
