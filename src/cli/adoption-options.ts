import type { Interfaces } from '@oclif/core';
import { UsageError } from '../model/errors.js';
import type { AdoptionOptions } from '../model/options.js';
import type { adoptFlags, recreateFlag } from './flags.js';

export type AdoptFlags = Partial<Interfaces.InferredFlags<typeof adoptFlags & typeof recreateFlag>>;

export function adoptionOptions(flags: AdoptFlags): AdoptionOptions {
  return {
    from: flags.from,
    fromRelease: flags['from-release'],
    moveFrom: flags['move-from'],
    allow: flags.allow,
    failOn: flags['fail-on'],
    skip: flags.skip,
    exact: flags.exact?.includes('*') || flags.exact,
    recreate: flags.recreate,
    guard: !flags['no-guard'],
    preflight: !flags['no-preflight'],
    reason: flags.reason,
  };
}

export function wantsReview(output: string | undefined, dryRun: boolean): boolean {
  if (output !== 'markdown' || dryRun) return output === 'markdown';
  throw new UsageError('-o markdown shows a plan, and so needs --dry-run', 'Add --dry-run, or use -o json.');
}
