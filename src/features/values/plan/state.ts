/**
 * What carries a database into another chart: its claim, its Secret with the names of the keys, and the path of its data. The
 * other chart has these in other fields, so they are judged by what the pods find, and not field by field.
 */

import { isSecret } from '../../../objects/kubernetes.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { argumentsOf } from '../../../objects/workloads/containers.js';
import { isCopy } from '../../../objects/workloads/copies.js';
import { sourcesOfPod } from '../../../objects/workloads/sources.js';
import type { Mount } from '../../../objects/workloads/volumes.js';
import { movedData, storageOf } from '../../../objects/workloads/volumes.js';
import {
  allContainers,
  containersOf,
  isStatefulSet,
  isWorkload,
  podSpecOf,
  replicasOf,
} from '../../../objects/workloads/workloads.js';
import { unique } from '../../../util/collections.js';
import type { JsonMap } from '../../../util/json.js';
import { asMap, dig, isMap } from '../../../util/json.js';
import type { Comparison } from './distance.js';
import type { ValueKey } from './keys.js';
import type { ChartObject, LiveCopy } from './objects.js';
import type { Setting } from './settings.js';
import { dotted } from './settings.js';

/** A live workload, and what the chart renders for it. */
type Move = [live: LiveCopy, next: ChartObject];

/** Something that the new pods would not find, and the values that may give it to them. */
export interface Need {
  weight: number;
  /** The Secret whose key is missing. */
  secret?: string;
  tries: Setting[];
}

const WEIGHTS = { claim: 1000, path: 100, key: 20, secret: 10 };

function movesIn({ pairs, objects, unrendered }: Comparison): Move[] {
  const paired = [...pairs].filter(([, live]) => isWorkload(live)).map(([next, live]): Move => [live, next]);
  const others = unrendered.filter(isWorkload).flatMap((live): Move[] => {
    const next = objects.find((one) => isWorkload(one) && !pairs.has(one) && isCopy(one, one.content, live));
    return next ? [[live, next]] : [];
  });
  return [...paired, ...others];
}

export function needsIn(state: Comparison, keys: ValueKey[], secrets: LiveCopy[]): Need[] {
  return movesIn(state).flatMap((move) => {
    const [object] = move;
    const setting = (key: ValueKey, value: unknown): Setting => {
      const switches = keys.filter(
        ({ path, value: isOn }) => isOn === false && dotted(path) === dotted([...key.path.slice(0, -1), 'enabled']),
      );
      const assignments = [{ path: key.path, value }, ...switches.map(({ path }) => ({ path, value: true }))];
      return { assignments, group: key.name, sites: [{ object, path: ['spec', 'template'] }] };
    };
    const giving = (name: RegExp, values: unknown[]) =>
      keys
        .filter((key) => name.test(key.name) && ['text', 'map'].includes(key.shapes[0] ?? '') && !isMap(key.value))
        .sort((a, b) => Number(a.isOff) - Number(b.isOff) || a.path.length - b.path.length)
        .flatMap((key) => values.filter((value) => value !== key.value).map((value) => setting(key, value)));
    const renaming = (from: string, to: string) =>
      keys.filter((key) => key.value === from || (!key.value && /key$/i.test(key.name))).map((key) => setting(key, to));
    return [...dataNeeds(move, giving), ...secretNeeds(move, state, secrets, giving, renaming)];
  });
}

type Giving = (name: RegExp, values: unknown[]) => Setting[];

function dataNeeds([live, next]: Move, giving: Giving): Need[] {
  const [had, gets] = [storageOf(live, live.live), storageOf(next, next.content)];
  const useOf = (ref: ObjectRef, content: JsonMap, mounts: Mount[]) => ({
    mounts,
    containers: allContainers(podSpecOf(ref, content)),
    files: [],
    dataOf: () => undefined,
  });
  return [...had].flatMap(([claim, { isClaim, mounts }]): Need[] => {
    const kept = gets.get(claim);
    // One claim cannot stand for those of several pods.
    const isShared = isStatefulSet(live) && replicasOf(live.live) > 1;
    if (!isClaim || mounts.length === 0 || (!kept && isShared)) return [];
    if (!kept)
      return [{ weight: WEIGHTS.claim, tries: giving(/existing\w*(?:claim|pvc)\w*$|claimName$|pvcName$/i, [claim]) }];
    if (!movedData(useOf(live, live.live, mounts), useOf(next, next.content, kept.mounts))) return [];
    const words = containersOf(live, live.live).flatMap((one) => [
      ...(one.env ?? []).map(({ value = '' }) => value),
      ...argumentsOf(one).values(),
    ]);
    const paths = mounts.flatMap(({ path, subPath }) => {
      const inner = words
        .map((word) => word.replace(/^-[^=]*=/, ''))
        .filter((word) => word.startsWith(`${path}/`))
        .map((word) => word.slice(path.length));
      const folders = [...inner, ''].map((folder) => subPath + folder);
      return {
        whole: [
          ...inner.map((folder) => path + folder),
          path,
          ...folders.flatMap((folder) => kept.mounts.map((mount) => mount.path + folder)),
        ],
        folders,
      };
    });
    const tries = [
      ...giving(/data\.?(?:dir|directory|path)$|pgdata$|mountPath$/i, unique(paths.flatMap(({ whole }) => whole))),
      ...giving(/subPath$/i, unique(paths.flatMap(({ folders }) => folders.map((folder) => folder.slice(1) || null)))),
    ];
    return [{ weight: WEIGHTS.path, tries }];
  });
}

function secretNeeds(
  [live, next]: Move,
  { objects, gaps }: Comparison,
  secrets: LiveCopy[],
  giving: Giving,
  renaming: (from: string, to: string) => Setting[],
): Need[] {
  const namesIn = (ref: ObjectRef, content: JsonMap) =>
    unique(
      sourcesOfPod(podSpecOf(ref, content))
        .filter(({ kind }) => kind === 'Secret')
        .map(({ name }) => name),
    );
  const used = secrets.filter(
    ({ name, namespace }) => namespace === live.namespace && namesIn(live, live.live).includes(name),
  );
  const variablesIn = (ref: ObjectRef, content: JsonMap) =>
    allContainers(podSpecOf(ref, content)).flatMap(({ env = [] }) => env);
  return namesIn(next, next.content).flatMap((name): Need[] => {
    const secret = secrets.find((one) => one.name === name && one.namespace === next.namespace);
    if (objects.some((one) => isSecret(one) && one.name === name)) {
      const isKept = secret && !gaps.some((gap) => gap.object === secret && gap.path[0] === 'data');
      const tries = giving(
        /existing\w*Secret\w*$|existingSecret\.name$/i,
        used.map((one) => one.name),
      ).filter(({ group }) => !/key$/i.test(group));
      return isKept || used.length === 0 ? [] : [{ weight: WEIGHTS.secret, tries }];
    }
    const held = Object.keys(asMap(dig(secret?.held, 'data')));
    const lacking = variablesIn(next, next.content).filter(({ valueFrom }) => {
      const { name: source, key = '', optional } = valueFrom?.secretKeyRef ?? {};
      return secret && source === name && !optional && !held.includes(key);
    });
    return lacking.map(({ name: variable = '', valueFrom }) => {
      const wanted = valueFrom?.secretKeyRef?.key ?? '';
      const former = variablesIn(live, live.live).find((one) => one.name === variable)?.valueFrom?.secretKeyRef?.key;
      const key = held.find((one) => one === former || one === variable) ?? keyLike(`${variable} ${wanted}`, held);
      return { weight: WEIGHTS.key, secret: name, tries: key ? renaming(wanted, key) : [] };
    });
  });
}

const PASSWORD = /pass|pw/i;
const WHOSE = [/root|admin|super/i, /repl/i];
const OTHERS = [/user/i, /database|db.?name/i];

/** The only key for the same thing of the same user. A guess between two passwords could lock the app out. */
function keyLike(wanted: string, keys: string[]): string | undefined {
  const signs = [PASSWORD, ...WHOSE, ...(PASSWORD.test(wanted) ? [] : OTHERS)];
  const [only, other] = keys.filter((key) => signs.every((sign) => sign.test(key) === sign.test(wanted)));
  return other ? undefined : only;
}
