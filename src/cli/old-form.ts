import type { Interfaces } from '@oclif/core';
import { parseFlags } from '../helm/pflag.js';
import { isReleaseName } from '../model/marks.js';
import { flagTable } from './normalize-argv.js';

/** The operands of the commands whose names were once free for releases. */
const FITS: Record<string, (operands: string[], has: (flag: string) => boolean) => boolean> = {
  scan: (operands) => operands.length === 0,
  export: (_, has) => has('to'),
  rehearse: (operands) => operands.length > 1,
  rename: (operands) => operands.length > 1,
  disown: ([release = '']) => isReleaseName(release),
  lock: ([release = '']) => isReleaseName(release),
};

/** A call such as `scan -f x.yaml` or `lock ./chart` fits only `RELEASE [CHART]`, and so means a release of that name. */
export function onlyFitsApply(
  name: string,
  argv: string[],
  commands: Record<string, { flags: Interfaces.FlagInput }>,
): boolean {
  const fits = FITS[name];
  const readAs = (command: string) => parseFlags(argv, flagTable(commands[command]?.flags ?? {}));
  const asApply = readAs('apply');
  if (!fits || asApply.unknown.length > 0 || asApply.positionals.length > 1) return false;
  const { positionals, flags, unknown } = readAs(name);
  const has = (flag: string) => flags.some((given) => given.name === flag);
  return unknown.length > 0 || !fits(positionals, has);
}
