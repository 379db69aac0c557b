import type { Interfaces } from '@oclif/core';
import type { AdoptionOptions } from '../model/options.js';
import type { adoptFlags } from './flags.js';

export type AdoptFlags = Partial<Interfaces.InferredFlags<typeof adoptFlags>>;

export function adoptionOptions(flags: AdoptFlags): AdoptionOptions {
  return {
    from: flags.from,
    fromRelease: flags['from-release'],
    guard: !flags['no-guard'],
    preflight: !flags['no-preflight'],
    reason: flags.reason,
  };
}
