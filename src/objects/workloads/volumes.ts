/** Where the pods of a workload find their data. */

import { groupBy } from '../../util/collections.js';
import { asList, asMap, asText, dig, type JsonMap } from '../../util/json.js';
import type { ObjectRef } from '../refs.js';
import { claimNamesOf, claimTemplatesOf, containersOf, podTemplateOf } from './workloads.js';

export interface Mount {
  container: string;
  path: string;
  /** The folder of the volume that shows at `path`. */
  subPath: string;
  readOnly: boolean;
}

export interface Storage {
  /** Without a claim, it is a folder of a node or of an NFS server. */
  isClaim: boolean;
  /** Those of the main containers come first. */
  mounts: Mount[];
}

export function isBound(claim: unknown): boolean {
  const phase = dig(claim, 'status', 'phase');
  return phase === 'Bound' || phase === 'Lost' || Boolean(dig(claim, 'spec', 'volumeName'));
}

export function retentionOf(set: unknown, when: 'whenDeleted' | 'whenScaled'): unknown {
  return dig(set, 'spec', 'persistentVolumeClaimRetentionPolicy', when) ?? 'Retain';
}

/** The volumes that outlast a pod, by their claim's name or their address. A claim template stands for `replicas` claims. */
export function storageOf(ref: ObjectRef, workload: unknown, replicas = 1): Map<string, Storage> {
  const templates = claimTemplatesOf(workload).map(({ name }) => name);
  const entry = (id: string, volume: unknown, isClaim: boolean): [string, Storage] => [
    id,
    { isClaim, mounts: mountsOf(ref, workload, volume) },
  ];
  const named = asList(dig(podTemplateOf(ref, workload), 'spec', 'volumes'))
    .map(asMap)
    // A claim template takes the place of a volume of its name.
    .filter(({ name }) => !templates.includes(String(name)))
    .flatMap(({ name, persistentVolumeClaim, nfs, hostPath }) => {
      const claim = asText(dig(persistentVolumeClaim, 'claimName'));
      if (claim) return [entry(claim, name, true)];
      if (nfs) return [entry(`${dig(nfs, 'server')}:${dig(nfs, 'path')}`, name, false)];
      // A DaemonSet mounts its node to look after the node.
      return hostPath && ref.kind !== 'DaemonSet' ? [entry(String(dig(hostPath, 'path')), name, false)] : [];
    });
  const ofTemplates = templates.flatMap((template) =>
    claimNamesOf(ref.name, workload, template, replicas).map((claim) => entry(claim, template, true)),
  );
  const merged = groupBy([...named, ...ofTemplates], ([id]) => id).map((same): [string, Storage] => [
    same[0][0],
    { ...same[0][1], mounts: same.flatMap(([, { mounts }]) => mounts) },
  ]);
  return new Map(merged);
}

/** Without a volume's name, every mount. */
export function mountsOf(ref: ObjectRef, workload: unknown, volume?: unknown): Mount[] {
  return ['containers', 'initContainers']
    .flatMap((list) => containersOf(ref, workload, list))
    .flatMap((container) =>
      [...asList(container.volumeMounts), ...asList(container.volumeDevices)]
        .map(asMap)
        .filter(({ name }) => volume === undefined || name === volume)
        .map(({ mountPath, devicePath, subPath, subPathExpr, readOnly }) => ({
          readOnly: readOnly === true,
          container: String(container.name),
          path: tidy(String(mountPath ?? devicePath)),
          subPath: tidy(String(subPath || subPathExpr || '')),
        })),
    );
}

/** With a slash before each part and none at the end, so that the root is the empty text. */
function tidy(path: string): string {
  return path
    .split('/')
    .filter((part) => part && part !== '.')
    .map((part) => `/${part}`)
    .join('');
}

/** One version of a pod, as far as it tells where the program looks for one volume's data. */
export interface DataUse {
  mounts: Mount[];
  containers: JsonMap[];
  /** The text of the configuration that it reads. */
  files: string[];
  /** The data of a ConfigMap or Secret, by its kind and name. */
  dataOf(kind: string, name: unknown): Map<string, string>;
}

/** How the program would miss its data in a volume that it still mounts. Undefined when it finds it. */
export function movedData(before: DataUse, after: DataUse): string | undefined {
  const owner = before.mounts[0]?.container;
  const isOwners = ({ container }: Mount) => container === owner;
  const old = before.mounts.filter(isOwners);
  // A program that only reads may be given another folder, such as that of a new version.
  if (old.every(({ readOnly }) => readOnly)) return undefined;
  const stays = after.containers.some(({ name }) => name === owner);
  const next = stays && after.mounts.some(isOwners) ? after.mounts.filter(isOwners) : after.mounts;
  const [was, will] = [settingsOf(before, old), settingsOf(after, next)];

  const pointers = [...was.named].filter(
    ([name, path]) => DATA_SETTING.test(name) && inVolume(old, path) !== undefined && will.named.has(name),
  );
  const astray = pointers.find(([name, path]) => inVolume(old, path) !== inVolume(next, will.named.get(name) ?? ''));
  if (astray) return `${astray[0]} leads to another folder than now`;
  if (pointers.length > 0) return undefined;

  const isSame = (a: Mount, b: Mount) => inVolume([a], b.path) === b.subPath || inVolume([b], a.path) === a.subPath;
  const isFollowed = (from: Mount, to: Mount) => {
    const used = foldersBelow(from.path, was.text);
    return foldersBelow(to.path, will.text).some((folder) => (used.length > 0 ? used : ['']).includes(folder));
  };
  const lost = old.filter(
    (from) => !next.some((to) => isSame(from, to) || (to.subPath === from.subPath && isFollowed(from, to))),
  );
  const added = next.filter((to) => !old.some((from) => isSame(from, to)));
  // A program that only gives up one of several folders has lost nothing.
  for (const from of lost) {
    const to = added.find(({ path, subPath }) => path === from.path || subPath === from.subPath);
    if (to || lost.length === old.length) return `it is mounted ${sayMount(to ?? next[0])}, and not ${sayMount(from)}`;
  }
  return undefined;
}

const DATA_SETTING = /data(?!dog)|db.?(?:path|dir)|storage/i;

function sayMount(mount: Mount | undefined): string {
  return `at ${mount?.path || '/'}${mount?.subPath ? ` with the subPath ${mount.subPath.slice(1)}` : ''}`;
}

/** The folder of the volume that a container sees at this path. */
function inVolume(mounts: Mount[], path: string): string | undefined {
  const [deepest] = mounts
    .filter((mount) => `${path}/`.startsWith(`${mount.path}/`))
    .sort((a, b) => b.path.length - a.path.length);
  return deepest && deepest.subPath + path.slice(deepest.path.length);
}

function settingsOf({ containers, files, dataOf }: DataUse, mounts: Mount[]) {
  const users = containers.filter(({ name }) => mounts.some(({ container }) => container === name));
  const sources = Object.entries({ ConfigMap: 'configMap', Secret: 'secret' });
  const referredBy = (variable: unknown) =>
    sources.map(([kind, field]) => {
      const { name, key } = asMap(dig(variable, 'valueFrom', `${field}KeyRef`));
      return dataOf(kind, name).get(String(key)) ?? '';
    });
  const words = users.flatMap(({ env, envFrom, command, args, workingDir }) => [
    ...asList(envFrom)
      .flatMap((source) => sources.flatMap(([kind, field]) => [...dataOf(kind, dig(source, `${field}Ref`, 'name'))]))
      .map((variable) => variable.join('=')),
    ...asList(env).map(
      (variable) => `${dig(variable, 'name')}=${dig(variable, 'value') ?? referredBy(variable).join('')}`,
    ),
    ...[...asList(command), ...asList(args), workingDir ?? ''].map(String),
  ]);
  const named = words.flatMap((word, index) => {
    const spaced = /^-[^=]*$/.test(word) ? `${word}=${words[index + 1]}` : word;
    const [, name, path] = /^([\w.-]+)=(\/\S*)$/.exec(spaced) ?? [];
    return name && path ? [[name, tidy(path)] as const] : [];
  });
  return { named: new Map(named), text: [...words, ...files].join('\n') };
}

/** What follows this path wherever the text names it. */
function foldersBelow(path: string, text: string): string[] {
  const paths = (text.match(/(?<![\w.-])\/[\w./-]*/g) ?? []).map(tidy);
  return paths.filter((one) => `${one}/`.startsWith(`${path}/`)).map((one) => one.slice(path.length));
}
