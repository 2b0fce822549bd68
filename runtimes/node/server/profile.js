// Profiles from V8's own samplers, written as stacks of names that are the same in every version of a package.
import { writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import { basename, join } from 'node:path';

/** @import { HeapProfiler, Profiler, Runtime } from 'node:inspector' */

/**
 * The running function and its callers, how often they were sampled, and the nanoseconds or bytes of that.
 * @typedef {{ functions: string[], samples: number, amount: number }} Stack
 */

/** The mean distance between two samples of allocations. */
const ALLOC_SAMPLE_BYTES = 32 * 1024;
/** Far less memory stays than is allocated, so a profile of the heap samples more often. */
const HEAP_SAMPLE_BYTES = 4 * 1024;
/** The folder of bench's own code. */
const OWN = new URL('..', import.meta.url).href;
/** What these files allocate is no cost of the server. */
const PROFILER = [import.meta.url, `${OWN}server/hook.js`, 'node:inspector'];
/** V8 samples once a millisecond. */
const CPU_SAMPLE_NS = 1e6;

const session = new Session();
session.connect();

/** @type {() => Promise<Stack[]>} */
let finish;
let samplingHeap = false;

/**
 * Starts a profile, or writes the one that is running.
 * @param {{ start: string, dir: string }} query
 */
export async function handleProfile({ start, dir }) {
  if (start === 'cpu') {
    await session.post('Profiler.enable');
    await session.post('Profiler.start');
    finish = async () => cpuStacks((await session.post('Profiler.stop')).profile);
  } else if (start === 'alloc') {
    const options = {
      samplingInterval: ALLOC_SAMPLE_BYTES,
      includeObjectsCollectedByMajorGC: true,
      includeObjectsCollectedByMinorGC: true,
    };
    await session.post('HeapProfiler.startSampling', options);
    finish = async () =>
      allocStacks((await session.post('HeapProfiler.stopSampling')).profile.head, [], ALLOC_SAMPLE_BYTES);
  } else if (start === 'heap') {
    if (!samplingHeap) await session.post('HeapProfiler.startSampling', { samplingInterval: HEAP_SAMPLE_BYTES });
    samplingHeap = true;
    // V8 collects the garbage first.
    finish = async () =>
      allocStacks((await session.post('HeapProfiler.getSamplingProfile')).profile.head, [], HEAP_SAMPLE_BYTES);
  } else {
    writeFileSync(join(dir, `${process.pid}.json`), JSON.stringify(await finish()));
  }
}

/**
 * V8 samples by the wall clock, so the samples of an idle process are left out.
 * @param {Profiler.Profile} profile
 */
function cpuStacks({ nodes }) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  /** @type {(node: Profiler.ProfileNode | undefined, callers: string[]) => Stack[]} */
  const walk = (node, callers) => {
    if (!node || node.callFrame.functionName === '(idle)') return [];
    const functions = withCallers(node.callFrame, callers);
    const samples = node.hitCount ?? 0;
    const below = (node.children ?? []).flatMap((id) => walk(byId.get(id), functions));
    return samples ? [{ functions, samples, amount: samples * CPU_SAMPLE_NS }, ...below] : below;
  };
  return walk(nodes[0], []);
}

/**
 * @param {HeapProfiler.SamplingHeapProfileNode} node
 * @param {string[]} callers
 * @param {number} sampleBytes
 * @returns {Stack[]}
 */
function allocStacks({ callFrame, selfSize, children }, callers, sampleBytes) {
  if (PROFILER.some((url) => callFrame.url.startsWith(url))) return [];
  const functions = withCallers(callFrame, callers);
  const below = children.flatMap((child) => allocStacks(child, functions, sampleBytes));
  const samples = Math.ceil(selfSize / sampleBytes);
  return samples ? [{ functions, samples, amount: selfSize }, ...below] : below;
}

/**
 * Names a function by its package and not by its file, since bundlers put a hash in the names of files.
 * A user's own function has no package, and is named as in server.js:search.
 * @param {Runtime.CallFrame} frame
 * @param {string[]} callers
 */
function withCallers({ functionName, url }, callers) {
  if (functionName === '(root)') return callers;
  const name = functionName || '(anonymous)';
  if (!url) return [name, ...callers];
  const owner = url.startsWith('node:') ? url : url.match(/.*node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1];
  return [`${owner ?? (url.startsWith(OWN) ? 'wirecost' : basename(url))}:${name}`, ...callers];
}
