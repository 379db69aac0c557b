import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readBounded, readFileBounded } from '../system/files.js';
import { scratchFolder } from '../system/scratch.js';
import { type Flag, HelmArguments } from './arguments.js';

const DESCRIPTOR = /(?<=^|[,=])(?:-|\/dev\/stdin|\/(?:dev|proc\/self)\/fd\/\d+)(?=,|$)/g;

/** Values from stdin or from `<(...)` can be read once, and by us only. Helm gets private copies. */
export async function withReadableValues(args: HelmArguments): Promise<HelmArguments> {
  const readsFiles = ({ name }: Flag) => name === 'values' || name === 'set-file';
  const copies = new Map<string, string>();
  for (const source of args.flags.filter(readsFiles).flatMap(({ value }) => value?.match(DESCRIPTOR) ?? [])) {
    if (copies.has(source)) continue;
    const copy = join(scratchFolder(), 'values');
    const isStdin = source === '-' || source === '/dev/stdin';
    writeFileSync(copy, await (isStdin ? readBounded(process.stdin, 'stdin') : readFileBounded(source)), {
      mode: 0o600,
    });
    copies.set(source, copy);
  }
  const redirect = (flag: Flag) => ({
    ...flag,
    value: flag.value?.replace(DESCRIPTOR, (source) => copies.get(source) ?? source),
  });
  return new HelmArguments(
    args.positionals,
    args.flags.map((flag) => (readsFiles(flag) ? redirect(flag) : flag)),
  );
}
