import { narrows, prunedFields } from '../../objects/compare/crd-schema.js';
import type { Effect } from '../../objects/compare/prediction.js';
import { isCrd, refOf, someNames, uniqueByKey } from '../../objects/kubernetes.js';
import { markedRelease } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { crdSpec, crdStatus } from '../../objects/typed.js';
import type { Policy } from '../../ownership/classify.js';
import { managerMarksOn } from '../../ownership/managers/marks.js';
import { ownerNames } from '../../ownership/reason.js';
import { unique } from '../../util/collections.js';
import { some } from '../../util/text.js';
import { each } from '../../util/unread.js';
import type { AdoptionStep } from '../plan/step.js';
import { SKIP_CRDS } from './advice.js';
import type { Check } from './check.js';
import { outlook } from './outlook.js';
import type { RunFacts } from './run-facts.js';

export interface Overwrite {
  /** It is in the chart's `crds/`, and not among its templates. */
  inCrds: boolean;
  owner: string | undefined;
  lost: string[];
  /** The resources that use what is lost. Undefined when they may not be listed. */
  users: ObjectRef[] | undefined;
}

/** Helm 4 applies `crds/` server-side over whatever is there, and under its usual name, which takes a release's marks off. */
export const crdOverwrite: Check<'crd-overwrite', Overwrite> = {
  code: 'crd-overwrite',
  severity: 'refuse',
  rule: {
    release(run) {
      return each(run.objects.filter(isCrd), (crd): [AdoptionStep, Overwrite][] => {
        const effect = crd.prediction?.effect;
        if (!effect) return [];
        const inCrds = crd.reason.code === 'chart-crd';
        const owner = inCrds ? otherOwner(effect, run.policy) : undefined;
        const { lost, users } = storedLosses(effect, run);
        return owner || lost.length > 0 ? [[crd, { inCrds, owner, lost, users }]] : [];
      }).flat();
    },
  },
  message({ inCrds, owner, lost, users }) {
    const where = users ? `in use in ${someNames(users)}` : 'and these credentials may not list its resources';
    const harms = [owner && `belongs to ${owner}`, lost.length > 0 && `would lose ${some(lost)}, ${where}`];
    const what = inCrds ? "Helm 4 would apply the chart's crds/ over this CRD, which" : 'it';
    return `${what} ${harms.filter(Boolean).join(' and ')}`;
  },
  remedy: ({ inCrds }, { each }) => [
    inCrds
      ? SKIP_CRDS
      : { text: 'Take that out of those resources first, or leave the live CRD as it is with:', paste: [each('skip')] },
  ],
};

function otherOwner({ write }: Effect, policy: Policy): string | undefined {
  const { metadata } = write.live;
  const marked = markedRelease(metadata);
  const marks = managerMarksOn(write.ref, metadata).filter(({ manager }) => !policy.from.includes(manager.name));
  return ownerNames({ release: marked.name ? marked : undefined, marks }).join(' and ') || undefined;
}

function storedLosses({ write, before, after }: Effect, run: RunFacts): Pick<Overwrite, 'lost' | 'users'> {
  // Helm replaces this list whole.
  const { group, names, versions: old = [] } = crdSpec(before);
  const next = crdSpec(write.desired).versions ?? [];
  const successorOf = (version: { name?: string } | undefined) => next.find(({ name }) => name === version?.name);
  const stored = old.find(({ storage }) => storage);
  const versions = old
    .filter((version) => version === stored || crdStatus(write.live).storedVersions?.includes(version.name ?? ''))
    .filter((version) => !successorOf(version) || (version.served && !next.some(({ served }) => served)))
    .map(({ name }) => `version ${name}`);
  // Without a webhook to convert them, the same fields are stored under the new version's schema.
  const converts = crdSpec(after).conversion?.strategy === 'Webhook';
  const was = stored?.schema?.openAPIV3Schema;
  const schemas = unique([successorOf(stored), !converts && next.find(({ storage }) => storage)])
    .flatMap((version) => (version ? [version.schema?.openAPIV3Schema] : []))
    .filter((schema) => narrows(was, schema));
  const readable = stored?.served ? stored : old.find(({ served }) => served);
  if (versions.length + schemas.length === 0 || !readable) return { lost: [], users: [] };

  const type = { apiVersion: `${group}/${readable.name}`, kind: String(names?.kind) };
  if (!run.list(type.apiVersion, type.kind, '', 'whole'))
    return { lost: [...versions, ...(schemas.length > 0 ? ['fields of its schema'] : [])], users: undefined };
  const uses = outlook(run, [type], '').flatMap(({ before: now, after: then, ...ref }) => {
    if (!now || !then) return [];
    const fields = schemas.flatMap((schema) => prunedFields(then, was, schema));
    return [...versions, ...fields].map((lost) => ({ lost, user: refOf(ref) }));
  });
  return { lost: unique(uses.map(({ lost }) => lost)), users: uniqueByKey(uses.map(({ user }) => user)) };
}
