const LARGE_RUN = 2000;

/** V8 lets garbage reach several times the live heap before it collects. A large run trades a little time for less. */
export async function economise(objects: number): Promise<void> {
  if (objects < LARGE_RUN || process.versions.bun) return;
  (await import('node:v8')).setFlagsFromString('--heap-growing-percent=25');
}
