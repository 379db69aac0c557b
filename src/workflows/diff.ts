import { clientPatch } from '../compare/client-patch.js';
import { type Difference, differences } from '../compare/compare.js';
import { isServerDefault } from '../compare/defaults.js';
import { liveOnlyFields, showChange, showValue, willRestart } from '../compare/fields.js';
import { asHelmSends, contentOf } from '../compare/normalise.js';
import { overlay } from '../compare/overlay.js';
import { formatPath, jsonPointer, valueAt } from '../compare/path.js';
import type { Revision } from '../helm/storage.js';
import { ApiError } from '../kube/api-error.js';
import type { JsonMap } from '../model/json.js';
import { isCustomResource, keyOf, refOf } from '../model/kubernetes.js';
import { HELM_FIELD_MANAGER, isOwnedBy, sparedByUpgrade } from '../model/marks.js';
import type { DiffObject, DiffReport } from '../model/report.js';
import { classify, type Decision, type Policy } from '../ownership/classify.js';
import { mapLimited } from '../system/async.js';
import { policyFor, STATES, type TakeFlags } from './adopt.js';
import { type Applier, storedIfReadable } from './apply-method.js';
import { isPresent, isSkipped, type Observed, observe, type Present, readFormer } from './observe.js';
import { afterStamp, staleWarning } from './preflight.js';
import { dryRun, isUnauthorised, type Rehearsal, rehearse, rehearseCreate } from './rehearse.js';
import { type SchemaAllowance, schemaAllowance } from './schema-change.js';
import { buildReport, countStates, type Outcome, planObject, type Session } from './session.js';
import type { Source } from './source.js';

interface Context {
  session: Session;
  policy: Policy;
  applier: Applier;
  allowForNewSchema: SchemaAllowance;
  /** The revision that Helm would upgrade from. */
  current: Revision | undefined;
}

const NOTHING = {
  action: 'none',
  changes: [],
  liveOnly: [],
  restarts: false,
  failures: [],
} satisfies Partial<DiffObject>;

/** What the next upgrade would do to each object, whoever owns it now. Every request that could write is a dry run. */
export async function diff(
  session: Session,
  source: Source,
  applier: Applier,
  flags: TakeFlags,
): Promise<Outcome<DiffReport>> {
  const policy = policyFor(session, flags);
  const [observed, stored] = await Promise.all([observe(session, source, 'whole'), storedIfReadable(session)]);
  if (stored === null)
    session.warn("cannot read Helm's record of the release, so what the upgrade would delete is not shown");
  const allowForNewSchema = schemaAllowance(session, source.objects);
  const context = { session, policy, applier, allowForNewSchema, current: stored?.deployed ?? stored?.latest };

  session.progress('Comparing');
  const rendered = await mapLimited(observed, session.client.concurrency, (object) => diffObject(context, object));
  const objects = [...rendered, ...(await dropped(context, observed))];
  const total = (matches: (object: DiffObject) => boolean) => objects.filter(matches).length;
  const summary = {
    ...countStates(STATES, rendered),
    create: total(({ action }) => action === 'create'),
    update: total(({ action }) => action === 'update'),
    delete: total(({ action }) => action === 'delete'),
    restart: total(({ restarts }) => restarts),
    fail: total(({ failures }) => failures.length > 0),
    liveOnly: total(({ liveOnly }) => liveOnly.length > 0),
  };
  return { report: buildReport(session, true, summary, objects) };
}

async function diffObject(context: Context, object: Observed): Promise<DiffObject> {
  const { session, policy, applier } = context;
  const decision = classify(object, policy);
  const base = { ...planObject({ ...object, ...decision }), ...NOTHING };
  if (isSkipped(object)) return base;
  const settle = async (found: DiffObject) => ({
    ...found,
    ...(await context.allowForNewSchema(object, found)),
  });
  const desired = asHelmSends(object, object.rendered.content(), session.release);
  if (isPresent(object)) {
    const found = await diffLive(context, object, desired, decision);
    return settle({ ...base, ...found, warnings: [...base.warnings, ...found.warnings] });
  }
  const failures = object.served ? await rehearseCreate(session, object, desired, await applier.actual()) : [];
  return settle({ ...base, action: 'create', failures });
}

async function diffLive({ session, applier, current }: Context, object: Present, desired: JsonMap, decision: Decision) {
  const method = await applier.actual();
  const custom = isCustomResource(object);
  const stored = current?.copiesOf(object).at(-1)?.content();
  const previous = stored && asHelmSends(object, stored, session.release);
  // Going from client-side to server-side, Helm first takes over its own earlier claims.
  const yields = (manager: string) =>
    applier.forceConflicts || (manager === HELM_FIELD_MANAGER && !current?.serverSide);
  const conflicts =
    decision.state === 'owned' ? { yields, helmReleased: false } : afterStamp(object, decision.owners, applier);

  const warnings: string[] = [];
  const rehearsal = await rehearse(session, object, { method, desired, previous, depth: 'whole', ...conflicts }).catch(
    (error): Rehearsal => {
      if (!isUnauthorised(error)) throw error;
      warnings.push(
        'compared without a server dry run, which these credentials may not make: failures are not predicted',
      );
      return { failures: [] };
    },
  );
  let { failures } = rehearsal;
  if (custom && method === 'client') {
    const sent = clientPatch(previous ?? desired, desired, previous ?? desired, false);
    warnings.push(...staleWarning(object, overlay(object.live, sent, undefined, false), desired));
    if (!previous) failures = [];
  }
  if (decision.state === 'blocked') failures = [decision.reason, ...failures];

  const [live, wanted] = [contentOf(object, object.live), contentOf(object, desired)];
  const after = rehearsal.after
    ? contentOf(object, rehearsal.after)
    : overlay(live, wanted, previous && contentOf(object, previous), !custom);
  // Without the server's word, assume that it would put back a default that the render clears.
  const comesBack = (change: Difference) =>
    !rehearsal.after && change.after === undefined && isServerDefault(object.kind, change.path, change.before);
  const changes = differences(live, after).filter((change) => !comesBack(change));
  const liveOnly = await withoutDefaults(session, object, liveOnlyFields(object, live, wanted, changes));
  return {
    action: changes.length > 0 ? ('update' as const) : ('none' as const),
    changes: changes.map((change) => showChange(object, change)),
    liveOnly: liveOnly.map(({ path, before }) => ({ path: formatPath(path), live: showValue(object, path, before) })),
    restarts: willRestart(object, after, changes),
    failures,
    warnings,
  };
}

/** Removes the fields in a dry run: those that come back are defaults, of a CRD's schema or of a webhook. */
async function withoutDefaults(session: Session, object: Present, fields: Difference[]): Promise<Difference[]> {
  const probed = fields.filter(({ path }) => typeof path.at(-1) === 'string');
  if (probed.length === 0) return fields;
  const body = probed.map(({ path }) => ({ op: 'remove', path: jsonPointer(path) }));
  const reply = await dryRun(session, object, { type: 'json', body, query: {}, depth: 'whole' });
  if (!reply || reply instanceof ApiError) return fields;
  return fields.filter(
    (field) => !probed.includes(field) || differences(field.before, valueAt(reply, field.path)).length > 0,
  );
}

/** Live objects that the stored manifest lists and the render does not. Helm deletes them unless they say `keep`. */
async function dropped({ session, current }: Context, observed: Observed[]): Promise<DiffObject[]> {
  const stays = new Set(
    observed.filter((object) => !isSkipped(object)).flatMap((object) => current?.copiesOf(object) ?? []),
  );
  const gone = (current?.objects ?? []).filter((object) => !stays.has(object) && !object.generated);
  const refs = gone.map((object) => refOf({ ...object, namespace: object.namespace ?? session.release.namespace }));
  const found = await readFormer(session, [...new Map(refs.map((ref) => [keyOf(ref), ref])).values()], 'metadata');
  return found.flatMap(({ live, ...ref }): DiffObject[] => {
    if (!live) return [];
    const kept = sparedByUpgrade(live.metadata);
    const reason = `is no longer rendered, so the upgrade ${kept ? 'leaves it behind (it says keep)' : 'deletes it'}`;
    const state = isOwnedBy(live.metadata, session.release) ? 'owned' : 'conflict';
    const warnings = state === 'owned' ? [] : ['no longer belongs to this release'];
    return [{ ...refOf(ref), state, reason, warnings, ...NOTHING, action: kept ? 'none' : 'delete' }];
  });
}
