/** What a render for helm-diff needs. That shows our messages only when we fail. */

import type { AdoptionOutcome } from '../../adopt/plan/step.js';
import type { HelmArguments } from '../../helm/arguments.js';
import type { Caller } from '../../helm/caller.js';
import { DIFF_ARGS } from '../../helm/helm-diff.js';
import { KindNotServed } from '../../helm/observe.js';
import { someNames } from '../../objects/kubernetes.js';
import { Failure } from '../../util/errors.js';

function validates({ args, major }: Caller): boolean {
  return args.isOn('validate') || (major === 4 && args.value('dry-run') === 'server');
}

/** Helm would fail next, on its ownership check, and name no way past it. */
export function stopsDiff(caller: Caller | undefined, { steps }: AdoptionOutcome): Failure | undefined {
  const adoptable = steps.filter(({ state }) => state === 'adoptable');
  if (!caller?.forDiff || !validates(caller) || adoptable.length === 0) return undefined;
  if (caller.args.isOn('take-ownership') || caller.args.isOn('is-upgrade')) return undefined;
  return new Failure(
    `a diff stamps nothing, so Helm would fail on ${someNames(adoptable)}`,
    `Add these lines to helmfile.yaml, or give the same flags to \`helm diff\`:\n  helmDefaults:\n    diffArgs: [${DIFF_ARGS.join(', ')}]`,
  );
}

/** A diff that is not validated may come before the CRDs of another release. Its render then goes on unchecked. */
export function unlessBeforeCrds(caller: Caller | undefined, error: unknown): undefined {
  if (!caller?.forDiff || !(error instanceof KindNotServed)) throw error;
  if (!validates(caller) && !caller.args.isOn('take-ownership')) return undefined;
  throw new Failure(
    error.message,
    `helm-diff cannot compare it yet. If another release of the helmfile has its CRD, use \`helmfile sync\` this once. ${error.remedy}`,
  );
}

/** helm-diff is not told whether the deploy will force conflicts. The deploy's own render checks those. */
export function deployArgumentsOf({ args, forDiff, major }: Caller): HelmArguments {
  return forDiff && major === 4 ? args.add({ name: 'force-conflicts', value: undefined }) : args;
}
