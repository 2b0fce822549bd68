// Profiles from V8's own samplers, written as stacks of names that are the same in every version of a package.
import { writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import { join } from 'node:path';

/** @import { HeapProfiler, Profiler, Runtime } from 'node:inspector' */

/**
 * The running function and its callers, how often they were sampled, and the nanoseconds or bytes of that.
 * @typedef {{ functions: string[], samples: number, amount: number }} Stack
 */

/** The mean distance between two samples of allocations. */
const ALLOC_SAMPLE_BYTES = 32 * 1024;
/** V8 samples once a millisecond. */
const CPU_SAMPLE_NS = 1e6;

const session = new Session();
session.connect();

/** @type {() => Promise<Stack[]>} */
let finish;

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
    finish = async () => allocStacks((await session.post('HeapProfiler.stopSampling')).profile.head, []);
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
 * @returns {Stack[]}
 */
function allocStacks({ callFrame, selfSize, children }, callers) {
  const functions = withCallers(callFrame, callers);
  const below = children.flatMap((child) => allocStacks(child, functions));
  const samples = Math.ceil(selfSize / ALLOC_SAMPLE_BYTES);
  return samples ? [{ functions, samples, amount: selfSize }, ...below] : below;
}

/**
 * Names a function by its package and not by its file, since bundlers put a hash in the names of files.
 * @param {Runtime.CallFrame} frame
 * @param {string[]} callers
 */
function withCallers({ functionName, url }, callers) {
  if (functionName === '(root)') return callers;
  const name = functionName || '(anonymous)';
  if (!url) return [name, ...callers];
  const owner = url.startsWith('node:') ? url : url.match(/.*node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1];
  return [`${owner ?? 'wirecost'}:${name}`, ...callers];
}
