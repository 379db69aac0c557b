/** What speaks against writing a chart's CRD over the live one. */

import { isDeepStrictEqual } from 'node:util';
import { narrows, prunedFields } from '../../objects/compare/crd-schema.js';
import type { Effect } from '../../objects/compare/prediction.js';
import { refOf, someNames, type Typed, uniqueByKey } from '../../objects/kubernetes.js';
import { markedRelease } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { crdSpec, crdStatus } from '../../objects/typed.js';
import type { Policy } from '../../ownership/classify.js';
import { managerMarksOn } from '../../ownership/managers/marks.js';
import { ownerNames } from '../../ownership/reason.js';
import { unique } from '../../util/collections.js';
import type { JsonMap } from '../../util/json.js';
import { some } from '../../util/text.js';

export function otherOwner({ write }: Effect, policy: Policy): string | undefined {
  const { metadata } = write.live;
  const marked = markedRelease(metadata);
  const marks = managerMarksOn(write.ref, metadata).filter(({ manager }) => !policy.from.includes(manager.name));
  return ownerNames({ release: marked.name ? marked : undefined, marks }).join(' and ') || undefined;
}

export interface Losses {
  lost: string[];
  /** The resources that use what is lost. Undefined when they may not be listed. */
  users: ObjectRef[] | undefined;
}

/** `resources` gives those of a type, as they will be when the CRD changes. With `migrates`, a version is no loss. */
export function storedLosses(
  { write, before, after }: Effect,
  resources: (type: Typed) => (ObjectRef & { before: JsonMap | undefined; after: JsonMap | undefined })[] | undefined,
  migrates = false,
): Losses {
  // Helm replaces this list whole.
  const { group, names, versions: old = [] } = crdSpec(before);
  const next = crdSpec(write.desired).versions ?? [];
  const successorOf = (version: { name?: string } | undefined) => next.find(({ name }) => name === version?.name);
  const stored = old.find(({ storage }) => storage);
  const versions = old
    .filter((version) => version === stored || crdStatus(write.live).storedVersions?.includes(version.name ?? ''))
    .filter((version) => (!successorOf(version) && !migrates) || (version.served && !next.some(({ served }) => served)))
    .map(({ name }) => `version ${name}`);
  // Without a webhook to convert them, the same fields are stored under the new version's schema.
  const converts = crdSpec(after).conversion?.strategy === 'Webhook';
  const was = stored?.schema?.openAPIV3Schema;
  const schemas = unique([successorOf(stored), !converts && next.find(({ storage }) => storage)])
    .flatMap((version) => (version ? [version.schema?.openAPIV3Schema] : []))
    .filter((schema) => !isDeepStrictEqual(was, schema));
  const readable = stored?.served ? stored : old.find(({ served }) => served);
  if (versions.length + schemas.length === 0 || !readable) return { lost: [], users: [] };

  const found = resources({ apiVersion: `${group}/${readable.name}`, kind: String(names?.kind) });
  if (!found)
    return {
      lost: [...versions, ...(schemas.some((schema) => narrows(was, schema)) ? ['fields of its schema'] : [])],
      users: undefined,
    };
  const uses = found.flatMap(({ before: now, after: then, ...ref }) => {
    if (!now || !then) return [];
    const fields = schemas.flatMap((schema) => prunedFields(then, was, schema));
    return [...versions, ...fields].map((lost) => ({ lost, user: refOf(ref) }));
  });
  return { lost: unique(uses.map(({ lost }) => lost)), users: uniqueByKey(uses.map(({ user }) => user)) };
}

export function sayLosses({ lost, users }: Losses): string {
  return `would lose ${some(lost)}, ${users ? `in use in ${someNames(users)}` : 'and these credentials may not list its resources'}`;
}
