import type { Present } from '../manifests/observed.js';
import { type Fact, type Finding, finding } from '../model/finding.js';
import { type LiveMetadata, refOf } from '../model/kubernetes.js';
import { HOOK, isSameRelease, markedRelease } from '../model/marks.js';
import { isGenerated, isHelmRecord } from '../ownership/generated.js';
import { isGuarded } from '../ownership/guard.js';
import type { History } from '../releases/history.js';
import type { ObjectRef, Release } from '../report/schema.js';

export interface Ours {
  release: Release;
  history: History | undefined;
}

/** Why this run may not delete the object; undefined when it may. */
function stakeIn(
  ref: ObjectRef,
  metadata: LiveMetadata,
  { release, history }: Ours,
): { owner?: Partial<Release> } | undefined {
  const owner = isHelmRecord(ref, metadata)
    ? { name: metadata.labels?.name, namespace: ref.namespace }
    : markedRelease(metadata);
  if (!owner.name) return undefined;
  if (!isSameRelease({ ...owner, namespace: owner.namespace ?? release.namespace }, release)) return { owner };
  return isGuarded(ref, metadata, history) ? {} : undefined;
}

/** Helm deletes the live object of a hook's name before it runs the hook. `verb` is what it is about to do. */
export function hookLoss(hook: Present, verb: 'install' | 'upgrade', ours: Ours): Finding[] {
  const stake = stakeIn(hook, hook.live.metadata, ours);
  if (!stake) return [];
  const events = String(hook.rendered.annotations[HOOK] ?? `pre-${verb}`).split(',');
  const runsNow = events.some((event) => event.trim().toLowerCase().endsWith(`-${verb}`));
  const found = finding({ code: 'loses-adopted', by: 'hook', ...stake });
  return [runsNow ? found : { ...found, severity: 'warn' }];
}

/** What a Namespace holds, or a CRD defines. */
export interface Contents {
  objects: (ObjectRef & { metadata: LiveMetadata })[];
  complete: boolean;
}

/** For an object that Helm deletes. `adopting` tells the objects that this very run adopts. */
export function dropLoss(
  ref: ObjectRef,
  metadata: LiveMetadata,
  contents: Contents | undefined,
  ours: Ours,
  adopting: (ref: ObjectRef) => boolean,
): Fact[] {
  const stake = stakeIn(ref, metadata, ours);
  if (stake) return [{ code: 'loses-adopted', by: 'drop', ...stake }];
  if (ref.apiVersion === 'v1' && ref.kind === 'PersistentVolumeClaim')
    return [{ code: 'cascade', contents: 'volume', complete: true }];
  if (!contents) return [{ code: 'delete' }];
  const victims = contents.objects.filter(
    (object) => adopting(object) || (!isChild(object) && stakeIn(object, object.metadata, ours)),
  );
  const others = contents.objects.filter((object) => !isGenerated(object, object.metadata));
  return [
    ...(victims.length > 0 ? [{ code: 'loses-adopted', by: 'cascade', victims: victims.map(refOf) } as const] : []),
    { code: 'cascade', contents: others.map(refOf), complete: contents.complete },
  ];
}

/** Controllers copy annotations to what they create, our record and Helm's marks among them. */
function isChild({ metadata }: { metadata: LiveMetadata }): boolean {
  return metadata.ownerReferences?.some(({ controller }) => controller) ?? false;
}
