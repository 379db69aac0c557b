import { isConfiguration, nameOf, refOf } from '../../objects/kubernetes.js';
import { RELEASE_NAME } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { metadataOf } from '../../objects/typed.js';
import type { Source } from '../../objects/workloads/sources.js';
import { sourcesOfPod } from '../../objects/workloads/sources.js';
import { podSpecOf, replicasOf, updatesOnDelete } from '../../objects/workloads/workloads.js';
import { asMap, dig } from '../../util/json.js';
import { each } from '../../util/unread.js';
import type { AdoptionStep } from '../plan/step.js';
import { effectOn } from '../plan/step.js';
import type { Check } from './check.js';
import type { Prospect } from './outlook.js';
import { outlook, ROLLING_WORKLOADS } from './outlook.js';
import { replacesPods } from './pod-changes.js';
import type { RunFacts } from './run-facts.js';

/** `stale` keep their pods, and so the old values. `command` rolls those that can be rolled. */
type Users = {
  rolled: ObjectRef[];
  stale: (ObjectRef & { release?: string | undefined; obstacle?: string | undefined })[];
  command?: string | undefined;
};

export const changedConfig: Check<'changed-config', Users> = {
  code: 'changed-config',
  severity: 'info',
  rule: {
    release(run) {
      const changed = run.objects.filter((object) => isConfiguration(object) && changedKeys(object).length > 0);
      return each(changed, (object): [AdoptionStep, Users] => [object, usersOf(object, run)]).filter(
        ([, { rolled, stale }]) => rolled.length + stale.length > 0,
      );
    },
  },
  message({ rolled, stale, command }) {
    const names = stale.map((user) => nameOf(user) + (user.release ? ` (release ${user.release})` : ''));
    return [
      'its data changes',
      rolled.length > 0 && `That rolls ${rolled.map(nameOf).join(', ')}`,
      stale.length > 0 && `It does not roll ${names.join(', ')}, whose pods may keep the old values`,
      ...stale.map((user) => user.obstacle && `${nameOf(user)} ${user.obstacle}`),
      command && `After the deploy, run: ${command}`,
    ]
      .filter(Boolean)
      .join('. ');
  },
  remedy: () => [
    { text: "To roll a workload with its configuration, put a checksum of that in its pods' annotations." },
  ],
};

/** Why `kubectl rollout restart` would not roll it, and what does. */
function obstacleOf({ after = {} }: Prospect): string | undefined {
  if (updatesOnDelete(after)) return 'is OnDelete: delete its pods, one at a time';
  return dig(after, 'spec', 'paused') === true ? 'is paused: restart it once you have resumed it' : undefined;
}

function changedKeys(object: AdoptionStep): string[] {
  const { before, after, changes = [] } = effectOn(object) ?? {};
  if (changes.length === 0) return [];
  const [old, next] = [before, after].map((content) => ({ ...asMap(content?.data), ...asMap(content?.binaryData) }));
  return Object.keys({ ...old, ...next }).filter((key) => dig(old, key) !== dig(next, key));
}

function usersOf(object: AdoptionStep, run: RunFacts): Users {
  const keys = changedKeys(object);
  const takesChange = ({ kind, name, items }: Source) =>
    kind === object.kind && name === object.name && (items?.some(({ key = '' }) => keys.includes(key)) ?? true);
  // A workload that is new, or has no pods, starts with the new values.
  const users = outlook(run, ROLLING_WORKLOADS, object.namespace).filter(
    ({ before, after, ...ref }) =>
      before && after && replicasOf(before) !== 0 && sourcesOfPod(podSpecOf(ref, after)).some(takesChange),
  );
  const rolls = ({ own }: Prospect) => own !== undefined && 'rendered' in own && replacesPods(own);
  const stale = users.filter((user) => !rolls(user));
  const restarted = stale.filter((user) => !obstacleOf(user)).map(({ kind, name }) => `${kind.toLowerCase()}/${name}`);
  return {
    rolled: users.filter(rolls).map(refOf),
    stale: stale.map((user) => ({
      ...refOf(user),
      obstacle: obstacleOf(user),
      release: user.own ? undefined : metadataOf(user.before).annotations?.[RELEASE_NAME],
    })),
    command:
      restarted.length > 0
        ? run.wording.command('kubectl', 'rollout', 'restart', ...restarted, '-n', object.namespace)
        : undefined,
  };
}
