import { gunzipSync, gzipSync } from 'node:zlib';
import * as v from 'valibot';
import { DRIVERS, journalName } from '../../helm/releases/history.js';
import {
  type LiveObject,
  type Located,
  locatedOf,
  nameOf,
  type PartialObject,
  type Whole,
} from '../../objects/kubernetes.js';
import { OUR_RECORDS } from '../../objects/marks.js';
import { ObjectRefSchema, type Release } from '../../objects/refs.js';
import { type Action, asRead } from '../../plan/action.js';
import { type Plan, type WriteStage, writeStage } from '../../plan/plan.js';
import { Failure } from '../../util/errors.js';
import { asList, asMap, asText, dig, overlay, toJson, tryParseJson } from '../../util/json.js';
import type { Wording } from '../../util/wording.js';
import { nextGeneration, planPodTransfer, type RevisionChange } from './pod-transfer.js';
import { type Swap, swapPlan } from './swap.js';

/** While a swap runs, a Secret beside the release's records holds it, so that a rerun can finish it. */

const TYPE = 'kubectl-adopt/journal';
const VERSION = 2;
const MAX_UNPACKED = 64 * 1024 * 1024;

const Target = v.looseObject({
  ...ObjectRefSchema.entries,
  resource: v.looseObject({ apiVersion: v.string(), plural: v.string() }),
});
const JournalSchema = v.object({
  version: v.literal(VERSION),
  replacements: v.array(v.looseObject({ target: Target, claims: v.array(v.unknown()) })),
  services: v.array(v.looseObject({ target: Target, uid: v.string() })),
});

export function journalOf(release: Release): Located {
  return { ...DRIVERS.secret, namespace: release.namespace, name: journalName(release) };
}

/** `over` is the journal of the swap that this one takes back. */
export function journalledPlan(release: Release, swap: Swap, over?: LiveObject): Plan {
  if (swap.replacements.length === 0 && !over) return [];
  const target = journalOf(release);
  const data = { journal: gzipSync(toJson({ version: VERSION, ...swap })).toString('base64') };
  const metadata = { name: target.name, labels: { owner: OUR_RECORDS, name: release.name } };
  const write = { target, body: { apiVersion: 'v1', kind: 'Secret', type: TYPE, metadata, data } };
  const action: Action = over
    ? { type: 'replace', ...write, precondition: asRead(over.metadata) }
    : { type: 'create', ...write };
  return [
    writeStage('journal', [action], { summary: 'write a journal, so that a rerun can finish' }),
    ...swapPlan(swap),
    deleteJournal(target),
  ];
}

export function readJournal(journal: Whole, wording: Wording): Swap {
  const content = unpack(asText(dig(journal.live, 'data', 'journal')) ?? '');
  if (v.is(JournalSchema, content)) return content as unknown as Swap;
  throw new Failure(
    `the journal ${nameOf(journal)} is damaged, or is from a newer kubectl-adopt`,
    `Upgrade kubectl-adopt. If it is the newest, ${sayGiveUp(journal, wording)}`,
  );
}

export function sayGiveUp({ name, namespace }: Located, { command }: Wording): string {
  return `check the workloads that were being replaced, and delete the journal:\n  ${command('kubectl', 'delete', `secret/${name}`, '-n', namespace)}`;
}

function unpack(base64: string): unknown {
  try {
    return JSON.parse(gunzipSync(Buffer.from(base64, 'base64'), { maxOutputLength: MAX_UNPACKED }).toString());
  } catch {
    return undefined;
  }
}

export function deleteJournal(target: Located, uid?: string): WriteStage {
  return writeStage('journal', [{ type: 'delete', target, precondition: uid ? { uid } : undefined }], {
    summary: 'delete the journal',
  });
}

/** Version 1 of the journal: an annotation on one of the workload's ReplicaSets or ControllerRevisions. */
const FIRST_JOURNAL = 'kubectl-adopt/replacement';

/** Finishes a replacement that has a journal of version 1, and removes that. `revisions` are all those of the namespace. */
export function resumingFirstVersion(
  workload: Located & { live: PartialObject | undefined },
  revisions: Whole[],
): Plan {
  const read = ({ live }: Whole) => asMap(tryParseJson(live.metadata.annotations?.[FIRST_JOURNAL] ?? ''));
  const holders = revisions.filter(
    (revision) => read(revision).kind === workload.kind && read(revision).name === workload.name,
  );
  if (!holders[0]) return [];
  const journal = read(holders[0]);
  const forget = holders.map(
    (holder): Action => ({
      type: 'patch',
      target: locatedOf(holder),
      precondition: { uid: holder.live.metadata.uid },
      patch: { metadata: { annotations: { [FIRST_JOURNAL]: null } } },
    }),
  );
  const removal = writeStage('journal', forget, { summary: 'remove the journal', skipsChanged: true });
  if (workload.live) return [removal];

  // This body has the new pod template, which a DaemonSet rolls out only under a new generation.
  const body = nextGeneration(asMap(journal.body));
  const own = revisions.filter(({ live }) => asList(journal.revisions).includes(live.metadata.uid));
  const pods = planPodTransfer(workload, { spec: { ...asMap(body.spec), selector: journal.selector } }, body, own);
  // A ReplicaSet that is created again would carry the journal along.
  const withoutJournal = (change: RevisionChange) => ({
    ...change,
    body: change.body && overlay(change.body, { metadata: { annotations: { [FIRST_JOURNAL]: undefined } } }),
  });
  const replacement = {
    target: locatedOf(workload),
    uid: undefined,
    body,
    claims: [],
    pods: { ...pods, revisions: pods.revisions.map(withoutJournal) },
  };
  return [...swapPlan({ replacements: [replacement], services: [] }), removal];
}
