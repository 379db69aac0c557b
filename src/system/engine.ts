/** V8's defaults suit a process that lives long and has the machine to itself. */

const LARGE_RUN = 2000;
/** Below this, changing a setting costs more than it gains. */
const SMALL_RUN = 200;

async function setFlag(flag: string): Promise<void> {
  if (!process.versions.bun) (await import('node:v8')).setFlagsFromString(flag);
}

/** V8 lets garbage reach several times the live heap before it collects. A large run trades a little time for less. */
export async function economise(objects: number): Promise<void> {
  if (objects >= LARGE_RUN) await setFlag('--heap-growing-percent=25');
}

/** Optimising Node's HTTP client takes more processor time than it saves, until there are thousands of requests. */
export async function tuneForWrites(writes: number): Promise<void> {
  if (writes >= SMALL_RUN && writes < LARGE_RUN) await setFlag('--no-opt');
}
