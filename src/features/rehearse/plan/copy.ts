import { creatable } from '../../../objects/compare/immutable.js';
import { isClaim, type Located, locatedOf, type Whole } from '../../../objects/kubernetes.js';
import { serviceSpec, statusOf } from '../../../objects/typed.js';
import { servicePortsOf } from '../../../objects/workloads/pods.js';
import { isService } from '../../../objects/workloads/workloads.js';
import type { Action } from '../../../plan/action.js';
import { type WriteStage, writeStage } from '../../../plan/plan.js';
import { asMap, asText, type JsonMap, toJson, without } from '../../../util/json.js';

/** It would tell the token controller that the copy is stale. */
const ACCOUNT_UID = 'kubernetes.io/service-account.uid';

/** The order of creation: an owner has its new uid only once it is created. Owners in a circle come last. */
export function inWaves(originals: Whole[]): Whole[][] {
  const waves: Whole[][] = [];
  for (let left = originals; left.length > 0; ) {
    const uids = new Set(left.map(({ live }) => live.metadata.uid));
    const waits = ({ live }: Whole) => live.metadata.ownerReferences?.some(({ uid }) => uids.has(uid));
    const ready = left.filter((object) => !waits(object));
    waves.push(ready.length > 0 ? ready : left);
    left = ready.length > 0 ? left.filter(waits) : [];
  }
  return waves;
}

/** The body of the copy. `uids` gives the scratch uid of each owner that has been copied. */
export function copyOf(original: Whole, uids: Map<string, string>, pinnedAddresses: Set<string>): JsonMap {
  const { live } = original;
  const { name, namespace, labels, annotations, finalizers } = live.metadata;
  const body = {
    ...without(live, ['status']),
    apiVersion: original.resource.apiVersion,
    kind: original.kind,
    metadata: {
      name,
      namespace,
      labels,
      annotations: without(annotations, [ACCOUNT_UID]),
      finalizers,
      ownerReferences: copiedOwners(original, uids),
    },
  };
  if (isService(original)) return { ...body, spec: copiedSpec(asMap(live.spec), pinnedAddresses) };
  return creatable(original, body);
}

/** A reference to an owner that is not there would have the garbage collector delete the copy. */
function copiedOwners({ live }: Whole, uids: Map<string, string>) {
  return live.metadata.ownerReferences?.flatMap((owner) => {
    const uid = uids.get(owner.uid);
    return uid ? { ...owner, uid } : [];
  });
}

/** The scratch server chooses each cluster IP that no manifest names. */
function copiedSpec(spec: JsonMap, pinnedAddresses: Set<string>): JsonMap {
  const address = asText(spec.clusterIP) ?? '';
  const stays = address === 'None' || pinnedAddresses.has(address);
  // The scratch cluster may have IPv4 alone.
  return without(spec, ['clusterIPs', 'ipFamilies', ...(stays ? [] : ['clusterIP'])]);
}

/** What no create can set: who manages each field, that a claim is bound, and that a deletion is under way. */
export function finishingStages(originals: Whole[], uids: Map<string, string>): WriteStage[] {
  const each = (make: (original: Whole, write: { target: Located; precondition: { uid: string } }) => Action | []) =>
    originals.flatMap((original) => {
      const uid = uids.get(original.live.metadata.uid);
      return uid ? make(original, { target: locatedOf(original), precondition: { uid } }) : [];
    });
  const claims = ({ live }: Whole) => {
    const entries = toJson(live.metadata.managedFields ?? [{}]);
    // The entries name ownerReferences by uid.
    return JSON.parse(entries.replace(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g, (uid) => uids.get(uid) ?? uid));
  };
  return [
    {
      name: 'status',
      // Only a bound claim may be resized.
      actions: each((original, write) =>
        isClaim(original) && statusOf(original.live).phase === 'Bound'
          ? { type: 'patch', ...write, subresource: 'status', patch: { status: original.live.status } }
          : [],
      ),
    },
    {
      name: 'field managers',
      actions: each((original, write) => ({
        type: 'patch',
        ...write,
        patch: { metadata: { managedFields: claims(original) } },
      })),
    },
    {
      name: 'deletions',
      actions: each(({ live }, write) => (live.metadata.deletionTimestamp ? { type: 'delete', ...write } : [])),
    },
  ].map(({ name, actions }) => writeStage(name, actions));
}

/** kube-apiserver's flags for ranges that hold the addresses and ports which the copies keep. */
export function serviceRanges(originals: Whole[], pinnedAddresses: Set<string>): Record<string, string> {
  const [first, second] = ([...pinnedAddresses].find((address) => /^[\d.]+$/.test(address)) ?? '10.96').split('.');
  const ports = originals
    .filter(isService)
    .flatMap(({ live }) => [
      serviceSpec(live).healthCheckNodePort,
      ...servicePortsOf(live).map((port) => port.nodePort),
    ])
    .flatMap((port) => port || []);
  return {
    // No server before Kubernetes 1.33 takes a wider range, so this one holds the source's.
    'service-cluster-ip-range': `${first}.${Number(second) & 0xf0}.0.0/12`,
    'service-node-port-range': `${Math.min(30000, ...ports)}-${Math.max(32767, ...ports)}`,
  };
}
