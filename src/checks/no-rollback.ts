import { currentRevision } from '../releases/history.js';
import type { Check } from './check.js';
import type { CheckedObject, DroppedObject } from './facts.js';

/** `by` is what stops plain Helm: a replaced object, or a live one that the revision before lists and this one does not. */
type Obstacle = { by: 'replacement' | 'kept'; command: string };

export const noRollback: Check<'no-rollback', Obstacle> = {
  code: 'no-rollback',
  severity: 'info',
  rule: {
    async release(run) {
      const current = currentRevision(run.history);
      if (!current) return [];
      const { name, namespace } = run.history?.release ?? run.policy.release;
      const command = run.wording.ours('rollback', name, String(current.number), '-n', namespace);
      const replaced = run.objects.filter((object) => object.replacement && current.copiesOf(object).length > 0);
      const kept = run.dropped.filter(({ deleted }) => !deleted);
      const failsOnKept = kept.length > 0 && (await run.helmMajor()) < 4;
      return [
        ...replaced.map((object): [CheckedObject, Obstacle] => [object, { by: 'replacement', command }]),
        ...(failsOnKept ? kept : []).map((object): [DroppedObject, Obstacle] => [object, { by: 'kept', command }]),
      ];
    },
  },
  message: ({ by, command }) =>
    `plain \`helm rollback\` cannot go back across this revision, because ${
      by === 'replacement'
        ? 'it would fail on the immutable fields, after it has changed the other objects'
        : 'Helm 3 fails on a live object that the revision before lists and this one does not'
    }. To go back, run: ${command}`,
  remedy: () => [{ text: 'Make sure that whoever rolls this release back uses `kubectl adopt rollback`.' }],
};
