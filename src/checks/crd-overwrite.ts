import { formatPath, type Path, shapeOf } from '../compare/path.js';
import type { Effect } from '../compare/prediction.js';
import { claimsOn } from '../managers/claims.js';
import { asList, asMap, dig } from '../model/json.js';
import { markedRelease } from '../model/marks.js';
import { some } from '../model/text.js';
import type { Policy } from '../ownership/classify.js';
import { ownerNames } from '../ownership/reason.js';
import { SKIP_CRDS } from './advice.js';
import type { Check } from './check.js';

export interface Overwrite {
  owner: string | undefined;
  lost: string[];
}

/** Helm 4 applies `crds/` server-side over whatever is there, and under its usual name, which takes a release's marks off. */
export const crdOverwrite: Check<'crd-overwrite', Overwrite> = {
  code: 'crd-overwrite',
  severity: 'refuse',
  rule: {
    rendered: ({ reason, prediction }, { policy }) =>
      reason.code === 'chart-crd' && prediction?.effect ? overwriteBy(prediction.effect, policy) : [],
  },
  message({ owner, lost }) {
    const harms = [owner && `belongs to ${owner}`, lost.length > 0 && `would lose ${some(lost)}`];
    return `Helm 4 would apply the chart's crds/ over this CRD, which ${harms.filter(Boolean).join(' and ')}`;
  },
  remedy: () => [SKIP_CRDS],
};

function overwriteBy({ write, before, after }: Effect, policy: Policy): Overwrite[] {
  const { metadata } = write.live;
  const marked = markedRelease(metadata);
  const claims = claimsOn(write.ref, metadata).filter(({ manager }) => !policy.from.includes(manager.name));
  const owner = ownerNames({ release: marked.name ? marked : undefined, claims }).join(' and ') || undefined;
  const next = asList(dig(after, 'spec', 'versions'));
  const lost = asList(dig(before, 'spec', 'versions')).flatMap((version) => {
    const name = String(dig(version, 'name'));
    const kept = next.find((other) => dig(other, 'name') === name);
    if (!kept || (dig(version, 'served') && !dig(kept, 'served'))) return [`version ${name}`];
    const [was, will] = [version, kept].map((each) => dig(each, 'schema', 'openAPIV3Schema'));
    return lostFields(was, will, []).map((path) => `${formatPath(path)} of ${name}`);
  });
  return owner || lost.length > 0 ? [{ owner, lost }] : [];
}

/** The server prunes from every resource what the schema no longer names. */
function lostFields(was: unknown, will: unknown, path: Path): Path[] {
  if (was === undefined) return [];
  if (will === undefined) return /^(?:apiVersion|kind|metadata)$/.test(shapeOf(path)) ? [] : [path];
  const keepsUnknown = dig(will, 'x-kubernetes-preserve-unknown-fields') === true || dig(will, 'additionalProperties');
  if (dig(was, 'x-kubernetes-preserve-unknown-fields') === true && !keepsUnknown) return [[...path, '*']];
  const named = Object.entries(asMap(dig(was, 'properties'))).flatMap(([key, field]) => {
    const successor = dig(will, 'properties', key);
    return successor === undefined && keepsUnknown ? [] : lostFields(field, successor, [...path, key]);
  });
  return [
    ...named,
    ...['items', 'additionalProperties'].flatMap((key) =>
      lostFields(dig(was, key), dig(will, key) ?? (keepsUnknown ? dig(was, key) : undefined), path),
    ),
  ];
}
