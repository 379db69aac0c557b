/** Where the pods of a workload find their data. */

import { groupBy } from '../../util/collections.js';
import type { JsonMap } from '../../util/json.js';
import type { ObjectRef } from '../refs.js';
import { type Container, claimSpec, statusOf, type Volume } from '../typed.js';
import { claimNamesOf, claimTemplatesOf } from './set-claims.js';
import { type DataOf, variablesOf } from './sources.js';
import { commandLineOf, podSpecOf } from './workloads.js';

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

export function isBound(claim: JsonMap): boolean {
  const { phase } = statusOf(claim);
  return phase === 'Bound' || phase === 'Lost' || Boolean(claimSpec(claim).volumeName);
}

export function storageRequestOf(claim: JsonMap | undefined): string | undefined {
  return claimSpec(claim).resources?.requests?.storage;
}

/** A claim template takes the place of a volume of its name. */
export function volumesOf(ref: ObjectRef, workload: JsonMap | undefined): Volume[] {
  const templates = claimTemplatesOf(workload).map(({ name }) => name);
  return (podSpecOf(ref, workload).volumes ?? []).filter(({ name = '' }) => !templates.includes(name));
}

/** The volumes that outlast a pod, by their claim's name or their address. A claim template stands for `replicas` claims. */
export function storageOf(ref: ObjectRef, workload: JsonMap | undefined, replicas = 1): Map<string, Storage> {
  const entry = (id: string, volume: string, isClaim: boolean): [string, Storage] => [
    id,
    { isClaim, mounts: mountsOf(ref, workload, volume) },
  ];
  const named = volumesOf(ref, workload).flatMap(({ name = '', persistentVolumeClaim, nfs, hostPath }) => {
    if (persistentVolumeClaim?.claimName) return [entry(persistentVolumeClaim.claimName, name, true)];
    if (nfs) return [entry(`${nfs.server}:${nfs.path}`, name, false)];
    // A DaemonSet mounts its node to look after the node.
    return hostPath && ref.kind !== 'DaemonSet' ? [entry(String(hostPath.path), name, false)] : [];
  });
  const ofTemplates = claimTemplatesOf(workload).flatMap(({ name }) =>
    claimNamesOf(ref.name, workload, name, replicas).map((claim) => entry(claim, name, true)),
  );
  const merged = groupBy([...named, ...ofTemplates], ([id]) => id).map((same): [string, Storage] => [
    same[0][0],
    { ...same[0][1], mounts: same.flatMap(([, { mounts }]) => mounts) },
  ]);
  return new Map(merged);
}

/** Without a volume's name, every mount. */
export function mountsOf(ref: ObjectRef, workload: JsonMap | undefined, volume?: string): Mount[] {
  const { containers = [], initContainers = [] } = podSpecOf(ref, workload);
  return [...containers, ...initContainers].flatMap(({ name: container = '', volumeMounts = [], volumeDevices = [] }) =>
    volumeMounts
      .concat(volumeDevices.map(({ name, devicePath }) => ({ name, mountPath: devicePath })))
      .filter(({ name }) => volume === undefined || name === volume)
      .map(({ mountPath = '', subPath, subPathExpr = '', readOnly = false }) => ({
        readOnly,
        container,
        path: tidy(mountPath),
        subPath: tidy(subPath || subPathExpr),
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
  containers: Container[];
  /** The text of the configuration that it reads. */
  files: string[];
  dataOf: DataOf;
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

  const pointers = [...was.named, ...impliedBy(was.named, will.named, old, next)].filter(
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

/** Where the data was, for a setting that only the new version has. */
function impliedBy(
  had: Map<string, string>,
  gets: Map<string, string>,
  old: Mount[],
  next: Mount[],
): [string, string][] {
  return [...gets].flatMap(([name, path]): [string, string][] => {
    if (had.has(name)) return [];
    if (name === 'PGDATA') return [[name, '/var/lib/postgresql/data']];
    // Inside the volume, it may well spell out the program's default.
    const leavesVolume = DATA_FOLDER.test(name) && inVolume(next, path) === undefined;
    return leavesVolume && old.length === 1 && old[0] ? [[name, old[0].path]] : [];
  });
}

const DATA_FOLDER = /^-*(?:data.?(?:dir|directory|path)|db.?path)$/i;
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
  const words = users.flatMap((container) => [
    ...variablesOf(container, dataOf).map(({ name, value = '' }) => `${name}=${value}`),
    ...commandLineOf(container),
    container.workingDir ?? '',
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
