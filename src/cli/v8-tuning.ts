import type { Workload } from '../system/context.js';

const LARGE_RUN = 2000;
/** Below this, changing a flag costs more than it gains: it voids Node's saved code. */
const SMALL_RUN = 200;

/** V8's defaults suit a process that lives long and has the machine to itself. Only the executable changes them. */
export async function tuneV8({ objects = 0, writes = 0 }: Workload): Promise<void> {
  // Garbage may otherwise reach several times the live heap.
  if (objects >= LARGE_RUN) await setFlag('--heap-growing-percent=25');
  // Optimising Node's HTTP client takes more processor time than it saves, until there are thousands of requests.
  if (writes >= SMALL_RUN && writes < LARGE_RUN) await setFlag('--no-opt');
}

async function setFlag(flag: string): Promise<void> {
  if (!process.versions.bun) (await import('node:v8')).setFlagsFromString(flag);
}
