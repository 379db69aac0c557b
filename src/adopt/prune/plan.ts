/** What `--prune` deletes, and when. */

import { contentOf } from '../../objects/compare/normalise.js';
import type { LiveObject } from '../../objects/kubernetes.js';
import { keyOf, locatedOf, refOf } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { excludes } from '../../objects/workloads/copies.js';
import { isRollingWorkload, isService, isWorkload, podTemplateOf } from '../../objects/workloads/workloads.js';
import { decided } from '../../ownership/reason.js';
import type { Prune, Pruned, StorePruned } from '../../plan/plan.js';
import { unique } from '../../util/collections.js';
import type { MaybeFinding } from '../../util/findings.js';
import { warning } from '../../util/findings.js';
import { toJson } from '../../util/json.js';
import { some } from '../../util/text.js';
import { each, remembered } from '../../util/unread.js';
import { lossByDeleting } from '../checks/deletion-loss.js';
import { REFERRERS } from '../checks/in-use.js';
import type { RunFacts } from '../checks/run-facts.js';
import type { Facts } from '../facts.js';
import type { DroppedStep, Planned } from '../plan/step.js';
import { isWritten, supersededOf } from '../plan/step.js';
import { nodePortsOf } from '../switch/node-ports.js';
import { successorsBeside, twinsAmong } from './successors.js';
import type { Candidate, Surroundings } from './surroundings.js';
import { surroundingsOf } from './surroundings.js';
import { isStillBound, isStillUsed, stayingAmong } from './users.js';

/** It must fit into a revision, which may have 1 MiB with all else. */
const MOST_BYTES = 256 * 1024;

/** Every object that the chart supersedes and that nothing needs any more. `run` does not prune yet. */
export const supersededIn = remembered((run: RunFacts): DroppedStep[] => {
  const around = surroundingsOf(run);
  // What stays may need others that would have gone with it.
  for (let { candidates } = around; ; ) {
    const going = successorsAmong({ ...around, candidates }, run);
    const refs = [...going.keys()];
    const stays = (old: Candidate) =>
      toJson(contentOf(old, old.live)).length > MOST_BYTES ||
      isStillUsed(old, run, refs) ||
      (old.kind === 'ServiceAccount' && isStillBound(old, run, refs) && 'bound') ||
      (isWorkload(old) && lossByDeleting(old, run) !== undefined);
    const verdicts = each(refs, stays);
    const needed = refs.filter((_, index) => verdicts[index] === true);
    if (needed.length === 0)
      return [...going]
        .filter((_, index) => !verdicts[index])
        .map(([old, successor]) => prunedStep(old, successor, around));
    candidates = candidates.filter((old) => !needed.includes(old));
  }
});

function successorsAmong(around: Surroundings, run: RunFacts): Map<Candidate, ObjectRef> {
  const twins = twinsAmong(around);
  const rendered = new Set(around.rendered.map(keyOf));
  const namespaces = unique(around.candidates.map(({ namespace }) => namespace).filter(Boolean));
  const strangers = each(namespaces, (namespace) =>
    stayingAmong(run, REFERRERS.ConfigMap ?? [], namespace, [...twins.keys()]),
  )
    .flat()
    .filter((one) => !rendered.has(keyOf(one)));
  return successorsBeside(around, twins, strangers, (account) => !isStillUsed(account, run, [...twins.keys()]));
}

function prunedStep({ content, ...old }: Candidate, successor: ObjectRef, { rendered }: Surroundings): DroppedStep {
  const next = rendered.find((one) => keyOf(one) === keyOf(successor));
  const isEarly = isService(old)
    ? nodePortsOf(content).length > 0
    : isRollingWorkload(old) && excludes({ ...old, content }, [podTemplateOf(successor, next?.content)]);
  return { ...old, ...decided('skipped', { code: 'superseded', successor: refOf(successor), isEarly }), deleted: true };
}

/** What leaves the release, with what `--prune` deletes. */
export function withPruned(run: RunFacts): DroppedStep[] {
  if (!run.options.prune) return run.dropped;
  const pruned = supersededIn(run);
  const keys = new Set(pruned.map(keyOf));
  return [...run.dropped.filter((step) => !keys.has(keyOf(step))), ...pruned];
}

export function unlistedForPrune(run: RunFacts): MaybeFinding {
  const kinds = run.options.prune ? surroundingsOf(run).unlisted : [];
  return kinds.length > 0 && warning('unchecked', `may not list ${some(kinds, 8)}, so --prune leaves those`, { kinds });
}

/** Those of the objects that a run which does not prune would delete with that flag. */
export function prunableAmong<T extends ObjectRef>(objects: T[], run: RunFacts): T[] {
  const asks = objects.length > 0 && !run.options.prune && !run.goesBack && run.renderedByHelm;
  const keys = new Set(asks ? supersededIn(run).map(keyOf) : []);
  return objects.filter((object) => keys.has(keyOf(object)));
}

export interface Pruning {
  /** While Helm runs. */
  beside: Prune;
  /** After Helm, whether or not it has succeeded. Helm writes the revision before its own once more. */
  storing: StorePruned;
  last: Prune;
}

export function planPruning(facts: Facts, { steps, dropped }: Planned, timeoutMs: number): Pruning {
  const pruned = (early: boolean) =>
    dropped.flatMap((step): Pruned[] => {
      const reason = supersededOf(step);
      const live = step.live as LiveObject;
      const successor =
        reason?.isEarly === early && steps.find((one) => isWritten(one) && keyOf(one) === keyOf(reason.successor));
      return successor ? [{ ...locatedOf(step), live, successor: locatedOf(successor) }] : [];
    });
  const stores = facts.options.guard !== false;
  const { release } = facts;
  const workloads = steps.filter((step) => isWritten(step) && isRollingWorkload(step)).map(locatedOf);
  const shared = { type: 'prune', release, stores, workloads, timeoutMs } as const;
  const deletes = stores ? 'store for a rollback, and delete' : 'delete';
  return {
    beside: { ...shared, summary: `to make room for its successor, ${deletes}`, objects: pruned(true) },
    storing: {
      type: 'store-pruned',
      summary: 'list in the revision before',
      release,
      objects: stores ? pruned(true) : [],
    },
    last: { ...shared, summary: `once the new version is healthy, ${deletes}`, objects: pruned(false) },
  };
}
