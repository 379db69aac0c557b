import { currentRevision } from '../../helm/releases/history.js';
import { isConfiguration } from '../../objects/kubernetes.js';
import { isService } from '../../objects/workloads/workloads.js';
import { type AdoptionStep, type DroppedStep, effectOn, replacementOf, supersededOf } from '../plan/step.js';
import type { Check } from './check.js';

/** `by` is what stops plain Helm: a replaced object, a live one that the revision before lists and this one does not, or a node port. */
type Obstacle = { by: 'replacement' | 'kept' | 'node-port'; command: string } | { by: 'server'; detail: string };

export const noRollback: Check<'no-rollback', Obstacle> = {
  code: 'no-rollback',
  severity: 'info',
  rule: {
    rendered(object) {
      const detail = replacementOf(object)?.irreversible;
      return detail ? [{ by: 'server', detail, severity: 'refuse' }] : [];
    },
    release(run) {
      const current = currentRevision(run.history);
      if (!current && !run.asFound?.stores) return [];
      const { name, namespace } = run.history?.release ?? run.policy.release;
      const adopts = run.asFound?.stores && (!current || run.objects.some(({ firstWrite }) => firstWrite));
      const command = run.wording.ours(
        'rollback',
        name,
        adopts ? '--as-found' : String(current?.number),
        '-n',
        namespace,
      );
      const replaced = run.objects.filter(
        (object) =>
          (replacementOf(object) && (adopts || current?.copiesOf(object).length)) ||
          (adopts && object.firstWrite && isFrozen(object)),
      );
      const kept = run.dropped.filter(({ deleted }) => !deleted);
      const failsOnKept = kept.length > 0 && run.options.mode.actual() === 'client';
      return [
        ...replaced.map((object): [AdoptionStep, Obstacle] => [object, { by: 'replacement', command }]),
        ...run.dropped
          .filter((object) => isService(object) && supersededOf(object)?.isEarly)
          .map((object): [DroppedStep, Obstacle] => [object, { by: 'node-port', command }]),
        ...(failsOnKept ? kept : []).map((object): [DroppedStep, Obstacle] => [object, { by: 'kept', command }]),
      ];
    },
  },
  message(obstacle) {
    if (obstacle.by === 'server')
      return `nothing could bring it back once it is replaced, because the server would not take the old object again: ${obstacle.detail}`;
    const why = {
      replacement: 'it would fail on the immutable fields, after it has changed the other objects',
      kept: 'client-side it fails on a live object that the revision before lists and this one does not, or removes its live-only fields',
      'node-port': 'it would create this Service while its successor still has the node port',
    }[obstacle.by];
    return `plain \`helm rollback\` cannot go back across this revision, because ${why}. To go back, run: ${obstacle.command}`;
  },
  remedy: ({ by }) => [
    {
      text:
        by === 'server'
          ? 'Have the policy changed, or the object exempted from it.'
          : 'Make sure that whoever rolls this release back uses `kubectl adopt rollback`.',
    },
  ],
};

function isFrozen(object: AdoptionStep): boolean {
  const effect = effectOn(object);
  return isConfiguration(object) && effect?.after.immutable === true && effect.before.immutable !== true;
}
