/** The one path of the commands that edit a history or marks: check the rights, stop for a dry run, write. */

import type { Cluster } from '../helm/cluster.js';
import { type Author, unattributed } from '../ownership/attribution.js';
import type { Failure } from '../util/errors.js';
import { type Need, needsOf } from './needs.js';
import { missingPermissions } from './permissions.js';
import type { Plan } from './plan.js';

export interface Edit<R> {
  plan: Plan;
  dryRun: boolean;
  /** For a command that records who ran it, and so refuses to write for nobody. */
  signed?: { command: string; author: Author };
  /** By default, the rights that the plan's writes need. */
  needs?: Need[];
  /** A last check, made in a dry run too, and only when no right is missing. */
  confirm?(): Promise<Failure | undefined>;
  /** Hands the plan to the runner. */
  write(): Promise<R>;
}

export interface Edited<R> {
  /** Why the edit may not be made. A dry run finds this too. */
  denied?: Failure | undefined;
  /** Missing when the writing never began. */
  result?: R;
}

export async function runEdit<R>(cluster: Cluster, edit: Edit<R>): Promise<Edited<R>> {
  const { plan, dryRun, signed, needs = needsOf(plan) } = edit;
  const denied =
    (signed && plan.length > 0 ? unattributed(signed.author, signed.command) : undefined) ??
    (await missingPermissions(cluster, needs)) ??
    (await edit.confirm?.());
  return denied || dryRun ? { denied } : { result: await edit.write() };
}
