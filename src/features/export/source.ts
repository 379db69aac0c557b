/** Reads what one cluster offers to an export. */

import type { Cluster } from '../../helm/cluster.js';
import { hasCode } from '../../kube/api-error.js';
import type { ServedKind, Unreadable } from '../../kube/inventory.js';
import { readNamed } from '../../kube/named-objects.js';
import { requireNamespace } from '../../kube/namespace.js';
import type { Group } from '../../objects/apps/groups.js';
import { isGeneratedKind, isHelmRecord } from '../../objects/generated.js';
import { groupOf, keyOf, locatedOf, nameOf } from '../../objects/kubernetes.js';
import { parseLabelSelector } from '../../objects/label-selector.js';
import type { Release } from '../../objects/refs.js';
import { requireTypeName } from '../../objects/type-name.js';
import { type Member, readLiveApps } from '../../ownership/survey/live-apps.js';
import { decideOwnership, type Ownership } from '../../ownership/survey/ownership.js';
import { scanOwnership, summariseAll } from '../../ownership/survey/scan-ownership.js';
import { summarise } from '../../ownership/survey/summary.js';
import { Failure, UsageError } from '../../util/errors.js';
import type { ExportRequest } from './options.js';
import type { SplitRelease } from './plan/helmfile.js';
import { type Selection, selectApp, selectGroup, selectNamespace, strandedBy, withNamed } from './plan/selection.js';

export interface ExportSource {
  cluster: Cluster;
  /** One for each group under --split, and else one in all. */
  selections: (Selection & { group?: Group<Member>; release?: SplitRelease | undefined })[];
  groups: Group<Member>[];
  /** Every object around the selection has been seen, so what is left out is known. */
  isSurveyed: boolean;
  /** --app names no app here. */
  lacksApp: boolean;
  /** What a --skip may name: the selected objects, and those that are left out without a word. */
  considered: Ownership[];
  releases: Release[];
  unreadable: Unreadable[];
}

export async function readSource(cluster: Cluster, request: ExportRequest): Promise<ExportSource> {
  const { objects = [], selector: labelSelector, app, split } = request;
  const namespace = request.allNamespaces ? undefined : cluster.namespace;
  if (namespace) await requireNamespace(cluster, namespace);
  const found = await readNamed(
    cluster,
    objects.map((text) => requireTypeName(text)),
  );
  const record = found.find((object) => isHelmRecord(object, object.metadata));
  if (record) throw new UsageError(`${nameOf(record)} is one of Helm's own release records`, 'Leave it out.');

  const byApps = Boolean(split) || app !== undefined;
  const lists = found.length === 0 || labelSelector !== undefined || byApps;
  const only = ({ kind, resource }: ServedKind) => lists && !isGeneratedKind(resource.apiVersion, kind);
  const scan = await scanOwnership(
    cluster,
    { namespace, only },
    found.map((object) => summarise(object, object.metadata)),
  );
  const live = lists
    ? await readLiveApps(cluster, scan, namespace)
    : { groups: [], members: [], unused: new Map(), unreadable: [], unreadableBeyond: [] };
  // Without --app or --split, nothing beyond the namespace is taken, so what cannot be listed there is not missed.
  const unreadable = [...live.unreadable, ...(byApps ? live.unreadableBeyond : [])];
  checkComplete(unreadable);

  const selector = { namespace, apps: live, skip: (request.skip ?? []).map((text) => requireTypeName(text)) };
  const ownerships = new Map(scan.ownerships.map((ownership) => [keyOf(ownership.object), ownership]));
  const named = found.flatMap((object): Member[] => {
    const ownership = ownerships.get(keyOf(object));
    const member = { ...locatedOf(object), live: { metadata: object.metadata }, isWhole: false, release: undefined };
    return ownership
      ? [{ ...member, ownership: { ...ownership, object: { ...ownership.object, resource: object.resource } } }]
      : [];
  });
  const ofApp = app === undefined ? undefined : selectApp(selector, app);
  const listed =
    lists && !byApps
      ? selectNamespace(selector, labelSelector === undefined ? undefined : parseLabelSelector(labelSelector))
      : ofApp;
  const shared = labelSelector
    ? await summariseAll(cluster, { labelSelector, only: (kind) => only(kind) && !kind.resource.namespaced })
    : { objects: [] };
  const hints = shared.objects.map((object) => decideOwnership(object, [], () => 'unknown'));
  const selections = split
    ? live.groups.map((group) => ({ ...selectGroup(selector, group), group }))
    : [withNamed(selector, listed ?? { chosen: [], leftOut: [] }, named, hints)];
  selections[0]?.leftOut.push(...strandedBy(selections, live.members));
  return {
    cluster,
    selections,
    isSurveyed: lists && live.unreadableBeyond.length === 0,
    groups: live.groups,
    lacksApp: app !== undefined && !ofApp,
    considered: [
      ...selections.flatMap(({ chosen, leftOut }) => [...chosen, ...leftOut].map(({ ownership }) => ownership)),
      ...scan.ownerships.filter(({ state }) => state === 'generated'),
    ],
    releases: scan.releases,
    unreadable,
  };
}

/** A kind that the user may not list is named in the report. Any other failure would give a smaller chart that looks whole. */
export function checkComplete(unreadable: Unreadable[]): void {
  const holdsNothing = ({ apiVersion, onlyRecords }: Unreadable) =>
    onlyRecords || /(?:^|\.)metrics\.k8s\.io$|^packages\.operators\./.test(groupOf(apiVersion));
  const failed = unreadable.find((one) => !hasCode(one.failure, 403, 405) && !holdsNothing(one));
  if (failed)
    throw new Failure(
      `${failed.failure.message}. The chart could lack objects, so none was written`,
      'Run this again when the server answers. Objects that you name as TYPE/NAME are exported without listing any kind.',
    );
}
