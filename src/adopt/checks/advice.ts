/** The remedies that several checks share. */

import type { RemedyFlag } from '../../objects/compare/prediction.js';
import { type Located, nameOf, qualifiedName } from '../../objects/kubernetes.js';
import { RESOURCE_POLICY } from '../../objects/marks.js';
import { isRollingWorkload } from '../../objects/workloads/workloads.js';
import type { Wording } from '../../util/wording.js';
import type { Advice, Refused } from './check.js';
import type { RunFacts } from './run-facts.js';

export const BY_DEPLOY: Advice = {
  text: 'For this one deploy, run `kubectl adopt upgrade --install` with the same arguments, and without --no-guard.',
};

export const SKIP_CRDS: Advice = { text: "To leave the live CRDs as they are, add Helm's:", paste: ['--skip-crds'] };

export function adviceOnFlag(remedy: RemedyFlag, { objects, each, flag, deploys }: Refused): Advice {
  if (remedy === 'exact') {
    const text = 'To drop what the former applier set and the chart does not, in place, add:';
    return { text, paste: [each('exact')], harmless: true };
  }
  const how = deploys ? 'add:' : 'deploy with `kubectl adopt upgrade --install`, and add:';
  const paste = [objects.map((object) => flag('recreate', nameOf(object), false)).join(' ')];
  return objects.every(isRollingWorkload)
    ? { text: `To replace the workload while its pods and volumes stay, ${how}`, paste, harmless: true }
    : { text: `To save it, delete it and create it again (--dry-run says what that costs), ${how}`, paste };
}

export function adviceToPrune(deploys: boolean | undefined): Advice {
  const how = deploys ? 'add:' : 'deploy with `kubectl adopt upgrade --install`, and add:';
  return { text: `To delete what the chart supersedes, and keep it for a rollback, ${how}`, paste: ['--prune'] };
}

export function keepingCommands(objects: Located[], { command }: Wording): string[] {
  return objects.map(({ resource, name, namespace }) => {
    const words = ['annotate', '--overwrite', `${qualifiedName(resource)}/${name}`, `${RESOURCE_POLICY}=keep`];
    return command('kubectl', ...words, ...(namespace ? ['-n', namespace] : []));
  });
}

export function keepRunning(refused: Refused): Advice {
  return { text: 'To leave it running, run this first:', paste: keepingCommands(refused.objects, refused) };
}

/** The command that finds the values under which this run's chart renders what is live. Undefined without a chart, or once it has run. */
export function valuesCommand({ chartWords, source, wording, policy: { release } }: RunFacts): string | undefined {
  if (!chartWords || source.hasFoundValues) return undefined;
  return wording.ours('values', release.name, ...chartWords, '-n', release.namespace, '--to', 'live-values.yaml');
}

/** A value is better than a recreate, so this comes before every other remedy. */
export function valuesFirst(command: string | undefined): Advice[] {
  return command
    ? [{ text: 'First see whether a value mends this. Run this, and then add -f live-values.yaml:', paste: [command] }]
    : [];
}

/** The same for a warning, which prints no remedy. */
export function sayValuesFirst(command: string | undefined): string {
  return command ? `. To find the values that keep what is live, run: ${command}` : '';
}
