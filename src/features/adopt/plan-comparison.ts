/** Helm must be given what was approved. Beyond that a run may do less, as a retry does, and never more. */

import { UNKNOWN_VALUE } from '../../adopt/plan/unknown.js';
import type { AdoptionReport } from '../../adopt/schema.js';
import { holdsData, isCustomResource, isSecret, keyOf, nameOf } from '../../objects/kubernetes.js';
import { describeRelease, OUR_RECORDS } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { isStatefulSet } from '../../objects/workloads/workloads.js';
import { unique } from '../../util/collections.js';
import { asMap, canonical, dig } from '../../util/json.js';
import { regExpOf } from '../../util/text.js';

/** A line for each thing that today's plan has, and the reviewer did not see. */
export function unapproved(approved: AdoptionReport, today: AdoptionReport): string[] {
  const [was, now] = [renderOf(approved), renderOf(today)];
  const [allowed, planned] = [deedsOf(approved), deedsOf(today)];
  const changed = unique([...was.keys(), ...now.keys()]).filter((fact) => was.get(fact) !== now.get(fact));
  const isApproved = (name: string, value: Deed) => allowed.has(name) && [ANY, value].includes(allowed.get(name) ?? '');
  return [
    ...changed.map((fact) => `${fact}: ${!was.has(fact) ? 'new' : now.has(fact) ? 'differs' : 'no longer so'}`),
    ...[...planned]
      .filter(([name, value]) => !isApproved(name, value))
      .map(([name]) => `${name}: ${allowed.has(name) ? 'differs' : 'new'}`),
  ];
}

const helmRunOf = ({ plan = [] }: AdoptionReport) => plan.find(({ type }) => type === 'helm');

export function unknownFieldsIn(report: AdoptionReport): Map<string, string[]> {
  return new Map(
    helmRunOf(report)?.objects.flatMap(({ unknown, ...object }) => (unknown ? [[keyOf(object), unknown]] : [])),
  );
}

/** An object whose name is random goes by its kind. */
function namer(report: AdoptionReport): (ref: ObjectRef) => string {
  const random = new Set(
    helmRunOf(report)
      ?.objects.filter(({ unknown }) => unknown?.includes('/metadata/name'))
      .map(keyOf),
  );
  return (ref) => nameOf(random.has(keyOf(ref)) ? { ...ref, name: UNKNOWN_VALUE } : ref);
}

/** Whether Helm installs or upgrades goes by the history, which an earlier try has changed. */
const OF_THE_VERB = /^--(?:install|replace|reuse-values|history-max)\b/;

/** What Helm is given: its flags, and each rendered field, hooks included. */
function renderOf(report: AdoptionReport): Map<string, string> {
  const facts = new Map([[`it is for ${describeRelease(report.release)}`, '']]);
  const { command = [], objects = [] } = helmRunOf(report) ?? {};
  for (const word of command.filter((one) => one.startsWith('--') && !OF_THE_VERB.test(one)))
    facts.set(`Helm runs with ${word.replace(/=true$/, '')}`, '');
  const name = namer(report);
  for (const { digests = {}, ...object } of objects)
    for (const [path, digest] of Object.entries(digests)) {
      // A hook may share its name with another object.
      const fact = `${name(object)}, the rendered ${path}`;
      facts.set(fact, (facts.get(fact) ?? '') + digest);
    }
  return facts;
}

/** The data of something that a run does. */
type Deed = string;
const ANY = 'any';

/** What the run does to what is live. */
function deedsOf(report: AdoptionReport): Map<string, Deed> {
  const { release, objects, dropped = [], plan = [] } = report;
  const name = namer(report);
  const deeds = new Map<string, Deed>();
  const uids = new Map(helmRunOf(report)?.objects.map((object) => [keyOf(object), object.uid]));
  for (const { digests, isIdle, ...object } of helmRunOf(report)?.objects ?? [])
    if (digests && !isIdle) deeds.set(`${name(object)}, Helm will apply or run it`, ANY);
  for (const { state, action, changes = [], findings = [], ...object } of [...objects, ...dropped]) {
    const add = (deed: string, data: Deed = ANY) => deeds.set(`${name(object)}, ${deed}`, data);
    if (action === 'create') add('Helm will create it');
    // A rollback makes an object again from its manifest. Only one that holds more than that must be the very same.
    const isUnique = holdsData(object) || isSecret(object) || isStatefulSet(object) || isCustomResource(object);
    if (action === 'delete') add('Helm will delete it', (isUnique && uids.get(keyOf(object))) || ANY);
    for (const { path, live, rendered } of changes) {
      // An autoscaler moves the replicas, and an earlier try has written its own random values.
      if (path === 'spec.replicas' || rendered === UNKNOWN_VALUE) continue;
      add(`the change of ${path}`, canonical(live ?? null));
    }
    for (const { code } of findings.filter(({ severity }) => severity !== 'info')) add(`the finding ${code}`);
  }
  const isOwnRecord = (ref: ObjectRef) =>
    ref.namespace === release.namespace &&
    new RegExp(`^(?:sh\\.helm\\.release\\.v1\\.${regExpOf(release.name)}\\.v\\d+$|${OUR_RECORDS}\\.)`).test(ref.name);
  for (const { type, objects: targets, meanwhile = [] } of plan) {
    for (const then of meanwhile)
      for (const target of then.objects) deeds.set(`${name(target)}, the operation ${then.type}`, ANY);
    if (type === 'migrate-crds')
      for (const target of targets) deeds.set(`${name(target)}, the migration of its resources`, ANY);
    for (const { verb, uid, content, ...target } of type === 'write' || type === 'prune' ? targets : [])
      if (!isOwnRecord(target)) deeds.set(`${name(target)}, our ${verb} of ${fieldsOf(content)}`, uid ?? ANY);
  }
  return deeds;
}

/** The digests cover the values. The record says who runs the plan and when, and so differs each time. */
function fieldsOf(content: unknown): string {
  const { metadata, ...rest } = asMap(content);
  const marks = ['labels', 'annotations'].flatMap((section) => Object.keys(asMap(dig(metadata, section))));
  return [...marks, ...Object.keys(rest)].sort().join(', ') || 'it';
}
