import { withAmbiguousLists } from '../../objects/compare/ambiguous.js';
import { differences } from '../../objects/compare/compare.js';
import { formatPath } from '../../objects/compare/path.js';
import { some } from '../../util/text.js';
import { type Obstacle, obstacleToExact } from '../plan/exact.js';
import { effectOn, isCleared, mergedOf } from '../plan/step.js';
import { BY_DEPLOY } from './advice.js';
import type { Check } from './check.js';

const WHY: Record<Obstacle, string> = {
  pods: 'a client-side Helm removes fields only by a stored revision, which this run cannot give it. Removing them before Helm would start pods of neither version',
  others: 'a client-side Helm would remove, with the fields that are to go, those that others have set beside them',
  lists:
    'a client-side Helm changes or deletes the wrong item of a list in which a key stands twice or is missing, and this run cannot prevent that',
  hooks:
    "a client-side Helm would not give this custom resource the chart's values, and this run could write them only before the hooks",
};

export const notExact: Check<'not-exact', { obstacle: Obstacle; fields: string[]; isAsked: boolean }> = {
  code: 'not-exact',
  severity: 'refuse',
  rule: {
    rendered(object, run) {
      const [obstacle, effect] = [obstacleToExact(run, object), effectOn(object)];
      if (!obstacle || !effect) return [];
      const lists = obstacle === 'lists' ? withAmbiguousLists(effect, effect.after, effect.before) : undefined;
      const missed = differences(lists ?? mergedOf(object) ?? effect.after, effect.after, effect.write.schema);
      return [{ obstacle, fields: missed.map(({ path }) => formatPath(path)), isAsked: isCleared(object) }];
    },
  },
  message: ({ obstacle, fields }) => WHY[obstacle] + (fields.length > 0 ? ` (${some(fields, 3)})` : ''),
  remedy: ({ isAsked }) => [{ ...BY_DEPLOY, harmless: isAsked }],
  through: () => 'deploy',
};
