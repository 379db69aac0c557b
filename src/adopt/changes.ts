import type { Difference } from '../objects/compare/compare.js';
import { showChange, showValue } from '../objects/compare/fields.js';
import { formatPath, isWithin } from '../objects/compare/path.js';
import type { Effect } from '../objects/compare/prediction.js';
import { sayFailure } from '../objects/compare/prediction.js';
import { isRole, lackingPermissions, permissionsOf, verbsByTarget } from '../objects/permissions.js';
import { sayReason } from '../ownership/reason.js';
import type { Changes } from '../report/changes.js';
import { detailsOf } from './checks/findings.js';
import { helmFails } from './checks/helm-fails.js';
import { replacesPods } from './checks/pod-changes.js';
import {
  type AdoptionStep,
  chartCrdOf,
  type DroppedStep,
  effectOn,
  isRunningHook,
  replacementOf,
} from './plan/step.js';
import { UNKNOWN_VALUE } from './plan/unknown.js';

/** What Helm's next run does to the object. It takes a plan that was made in detail. */
export function changesOf(step: AdoptionStep | DroppedStep, liveOnly: Difference[] = []): Changes {
  if ('deleted' in step)
    return { action: step.deleted ? 'delete' : 'none', changes: [], liveOnly: [], restarts: false, failures: [] };
  const effect = step.prediction?.effect;
  const changes = effect ? withRulesAsSets(effect) : [];
  const cannotBeStamped = step.state === 'blocked' && step.reason.code !== 'findings';
  return {
    action: actionOf(step, changes),
    changes: changes.map((change) => {
      const shown = showChange(step, change);
      return {
        ...shown,
        rendered: step.prediction?.unknown?.some((path) => isWithin(path, shown.path)) ? UNKNOWN_VALUE : shown.rendered,
      };
    }),
    liveOnly: liveOnly.map(({ path, before }) => ({ path: formatPath(path), live: showValue(step, path, before) })),
    restarts: replacesPods(step) || Boolean(step.prediction?.stampChanges?.length),
    failures: [
      ...(cannotBeStamped ? [sayReason(step.reason)] : []),
      ...detailsOf(helmFails, step.findings).flatMap(({ failures }) => failures.map(sayFailure)),
    ],
  };
}

export function actionOf(step: AdoptionStep, changes = effectOn(step)?.changes ?? []): Changes['action'] {
  if (isRunningHook(step)) return 'run';
  if (replacementOf(step)) return 'replace';
  return step.state === 'absent' || chartCrdOf(step)?.creates ? 'create' : changes.length > 0 ? 'update' : 'none';
}

/** A role changes by the permissions that it gains or loses, however its rules are ordered and grouped. */
function withRulesAsSets({ write, before, after, changes }: Effect): Difference[] {
  const others = changes.filter(({ path }) => path[0] !== 'rules');
  if (!isRole(write.ref) || others.length === changes.length) return changes;
  const [had, gets] = [permissionsOf(before), permissionsOf(after)];
  const [was, will] = [verbsByTarget(had), verbsByTarget(gets)];
  const differing = verbsByTarget([...lackingPermissions(had, gets), ...lackingPermissions(gets, had)]);
  return [
    ...others,
    ...[...differing.keys()].sort().map((label) => ({
      path: ['rules', { index: -1, label }],
      before: was.get(label)?.join(' '),
      after: will.get(label)?.join(' '),
    })),
  ];
}
