/** The values that cannot carry a marker, because they choose between blocks. Each must be tried. */

import { isSecret } from '../../../objects/kubernetes.js';
import { groupBy, unique } from '../../../util/collections.js';
import { dig } from '../../../util/json.js';
import { truncate } from '../../../util/text.js';
import type { Comparison } from './distance.js';
import type { Gap } from './gaps.js';
import type { ValueKey } from './keys.js';
import type { Setting } from './settings.js';

export interface Switch {
  setting: Setting;
  /** How much its name has in common with what still differs. */
  score: number;
  turnsOn: boolean;
}

const MOST_CHOICES = 6;
const WORKLOAD_KINDS = ['Deployment', 'StatefulSet', 'DaemonSet', 'CronJob'];
const SWITCH_WORD = /^(?:enabled?|disabled?|on|off|yes|no|true|false)$/i;
const FILLER = new Set(
  'enable enabled create spec template metadata name value container default use global app kubernete io'.split(' '),
);

/** What charts call these kinds and fields. */
const ALSO_CALLED: Record<string, string> = {
  HorizontalPodAutoscaler: 'autoscaling hpa',
  PodDisruptionBudget: 'pdb',
  PersistentVolumeClaim: 'persistence storage pvc',
  persistentVolumeClaim: 'persistence storage pvc',
  volumeClaimTemplates: 'persistence storage',
  CustomResourceDefinition: 'crd',
  Role: 'rbac',
  ClusterRole: 'rbac',
  Secret: 'existing',
};

function wordsOf(text: string): string[] {
  const words = text
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z]+/);
  return words.map((word) => word.replace(/s$/, '')).filter((word) => word.length > 2 && !FILLER.has(word));
}

/** The likeliest first. */
export function switchesFor(keys: ValueKey[], state: Comparison): Switch[] {
  const strangers = state.objects.filter((object) => !state.pairs.has(object));
  const topics = [
    ...state.gaps.flatMap(({ path, rendered, live, object }) => [
      ...path.map((step) => (typeof step === 'string' ? step : step.label)),
      ...(isSecret(object) ? ['Secret'] : [String(rendered ?? ''), String(live ?? '')]),
    ]),
    ...[...state.unrendered, ...strangers].flatMap(({ kind, name }) => [kind, name]),
  ];
  const wanted = new Set(
    unique(topics).flatMap((topic) => wordsOf(`${truncate(topic, 200)} ${dig(ALSO_CALLED, topic) ?? ''}`)),
  );
  // A switch that is turned on mostly adds, and one that is turned off mostly takes away.
  const shows = (types: Gap['type'][]) => state.gaps.some(({ type }) => types.includes(type));
  const [lacks, hasSurplus] = [
    state.unrendered.length > 0 || shows(['missing', 'changed']),
    strangers.length > 0 || shows(['extra', 'changed']),
  ];
  const mayHelp = ({ name }: ValueKey, value: unknown) =>
    (value === false ? hasSurplus : lacks || state.gaps.some(({ rendered }) => rendered === false)) ||
    /disable|skip|omit|no[A-Z]|existing|external/.test(name);
  const all = keys
    .filter(({ isOff }) => !isOff)
    .flatMap((key) =>
      choicesOf(key, state)
        .filter((value) => mayHelp(key, value))
        .map((value) => ({ key, value, words: unique(wordsOf(key.name)) })),
    );
  const uses = new Map(
    groupBy(
      all.flatMap(({ words }) => words),
      String,
    ).map((same) => [same[0], same.length]),
  );
  return all
    .map(({ key, value, words }) => {
      // The last words of a key say the most, and so do those that few keys have.
      const own = wordsOf(
        key.path.slice(key.path.at(-1) === 'enabled' || key.path.at(-1) === 'create' ? -2 : -1).join(' '),
      );
      const rarity = words.filter((word) => wanted.has(word)).reduce((sum, word) => sum + 1 / (uses.get(word) ?? 1), 0);
      const share = own.filter((word) => wanted.has(word)).length / Math.max(1, own.length);
      const byName = share >= 0.5 ? share + rarity : 0;
      const byWord = Number(wordsOf(String(value)).some((word) => wanted.has(word)));
      const score =
        typeof value === 'boolean'
          ? byName
          : WORKLOAD_KINDS.includes(String(value))
            ? 10
            : byWord || (SWITCH_WORD.test(String(value)) ? byName : 0);
      return {
        setting: { assignments: [{ path: key.path, value }], group: key.name, sites: [] },
        score,
        turnsOn: value !== false,
      };
    })
    .sort((a, b) => b.score - a.score);
}

function choicesOf({ shapes, value, choices = [] }: ValueKey, { unrendered }: Comparison): unknown[] {
  if (shapes[0] === 'switch') return [!value, ...choices.filter((choice) => !/^(?:true|false)$/.test(String(choice)))];
  const text = String(value);
  if (!WORKLOAD_KINDS.some((kind) => kind.toLowerCase() === text.toLowerCase()))
    return choices.length <= MOST_CHOICES ? choices.filter((choice) => choice && choice !== value) : [];
  const kinds = WORKLOAD_KINDS.filter((kind) => unrendered.some((live) => live.kind === kind));
  return kinds.map((kind) => (text === text.toLowerCase() ? kind.toLowerCase() : kind)).filter((kind) => kind !== text);
}
