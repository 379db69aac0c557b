import { type HelmFailure, type RemedyFlag, sayFailure } from '../../objects/compare/prediction.js';
import { isCustomResource } from '../../objects/kubernetes.js';
import { unique } from '../../util/collections.js';
import { asMap } from '../../util/json.js';
import { all } from '../../util/unread.js';
import { type AdoptionStep, isWritten } from '../plan/step.js';
import { can } from '../route.js';
import { adviceOnFlag, BY_DEPLOY, SKIP_CRDS, valuesCommand, valuesFirst } from './advice.js';
import type { Advice, Check, Refused } from './check.js';
import { exceededQuotas, oversizedRecord } from './helm-limits.js';
import type { RunFacts } from './run-facts.js';

export const helmFails: Check<
  'helm-fails',
  { failures: HelmFailure[]; flag?: RemedyFlag | undefined; values?: string | undefined; hasHooks?: boolean }
> = {
  code: 'helm-fails',
  severity: 'refuse',
  rule: {
    rendered(object, run) {
      const failures = object.prediction ? [...serverFields(object, run), ...object.prediction.failures] : [];
      return failures.length > 0
        ? [
            {
              failures,
              flag: object.prediction?.flag,
              hasHooks: run.hookEvents.length > 0 && run.objects.some(({ rendered }) => rendered.hook),
              values: object.firstWrite && object.prediction?.flag ? valuesCommand(run) : undefined,
            },
          ]
        : [];
    },
    release(run) {
      const applied = run.objects.filter(isWritten);
      const object = applied.find(({ state }) => state === 'adoptable') ?? applied[0];
      if (!object || !run.checksCreated || run.options.preflight === false) return [];
      // Where nothing is adopted, Helm's own error on its record comes before any change, and needs no run of Helm from us.
      const adopts = applied.some(({ firstWrite }) => firstWrite);
      const [contradict, tooLarge, quotas] = all(
        () => run.options.mode.isContradictory(),
        () =>
          run.renderedByHelm && (adopts || !run.history || !can(run.options.route, 'write'))
            ? oversizedRecord(run)
            : [],
        () => (run.renderedByHelm ? exceededQuotas(run) : []),
      );
      const failures: HelmFailure[] = [...(contradict ? [{ cause: 'replace-flags' } as const] : []), ...tooLarge];
      return [
        ...(failures.length > 0 ? [[object, { failures }] as [AdoptionStep, { failures: HelmFailure[] }]] : []),
        ...quotas.map(([exceeding, failure]): [AdoptionStep, { failures: HelmFailure[] }] => [
          exceeding,
          { failures: [failure] },
        ]),
      ];
    },
  },
  message: ({ failures }) => `Helm would fail: ${failures.map(sayFailure).join('; ')}`,
  remedy({ failures, flag, values, hasHooks }, refused) {
    const through = flag ? [...valuesFirst(values), adviceOnFlag(flag, refused)] : [];
    if (through.some(({ harmless }) => harmless)) return through;
    // Where no hook can clear the way, --allow would only let Helm fail half-way.
    const advice = unique(failures.map(({ cause }) => cause)).flatMap((cause) => adviceOn(cause, refused));
    return [...through, ...advice.map((one, index) => ({ ...one, harmless: !hasHooks && index === 0 }))];
  },
  through({ failures }) {
    const causes = failures.map(({ cause }) => cause);
    if (causes.includes('node-port')) return 'deploy';
    if (causes.includes('not-applicable') || causes.includes('replace-flags'))
      return [{ name: 'server-side', value: 'false' }];
    return causes.includes('field-conflict') ? [{ name: 'force-conflicts', value: undefined }] : undefined;
  },
  allowWhen: 'where a hook clears the way',
};

/** A template that was pasted from `kubectl get` has these fields. Manifests that are only piped in may have them. */
function serverFields(object: AdoptionStep, run: RunFacts): HelmFailure[] {
  const { state, rendered, live, prediction } = object;
  if (!run.renderedByHelm || run.options.preflight === false || state === 'skipped') return [];
  if (!/resourceVersion|uid/.test(rendered.document.text)) return [];
  // Client-side, Helm sends nothing of a custom resource but what changed in the chart.
  if (isCustomResource(object) && prediction?.effect?.write.method === 'client') return [];
  const { resourceVersion, uid } = asMap(rendered.content().metadata);
  const isStale = resourceVersion && (state !== 'owned' || resourceVersion !== live?.metadata.resourceVersion);
  const fields = [isStale && 'resourceVersion', uid && live && uid !== live.metadata.uid && 'uid'];
  return fields.filter(Boolean).map((field) => ({ cause: 'server-field', field: `metadata.${field}` }));
}

function adviceOn(cause: HelmFailure['cause'], { objects, each }: Refused): Advice | Advice[] {
  switch (cause) {
    case 'field-conflict':
      return {
        text: "Leave those fields out of the chart; or, to take them from their manager, add Helm's:",
        paste: ['--force-conflicts'],
      };
    case 'server-field':
      return {
        text: 'Take that field out of the template. `kubectl adopt export` writes templates without such fields.',
      };
    case 'denied':
      return { text: 'Have the quota raised or the policy changed, or make the chart fit it.' };
    case 'too-large':
      return { text: "List in the chart's .helmignore the files that it does not need, or split the chart." };
    case 'node-port':
      return BY_DEPLOY;
    case 'not-applicable':
      return [
        { text: 'Only a server-side apply refuses this. Correct those fields in the chart.' },
        {
          text: "Or have Helm apply client-side, where the server drops an unknown field, with Helm's:",
          paste: ['--server-side=false'],
        },
      ];
    case 'replace-flags':
      return { text: "Drop --force-replace, or add Helm's:", paste: ['--server-side=false'] };
    case 'rejected': {
      if (objects[0]?.reason.code === 'chart-crd') return SKIP_CRDS;
      const correct = objects.every(({ state }) => state === 'absent')
        ? 'Correct those fields in the chart'
        : 'Make the chart agree with the live object in those fields (`kubectl adopt diff` shows both sides)';
      return [{ text: `${correct}.` }, { text: 'Or leave the object out with:', paste: [each('skip')] }];
    }
  }
}
