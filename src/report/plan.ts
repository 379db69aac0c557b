import { isHelmRecord } from '../objects/generated.js';
import { isSecret, refOf, someNames, uniqueByKey } from '../objects/kubernetes.js';
import { GUARD_MARKER, RECORD, RELEASE_NAME, RELEASE_NAMESPACE, RESOURCE_POLICY } from '../objects/marks.js';
import { HIDDEN } from '../objects/secrets/secrecy.js';
import { type Action, payloadOf } from '../plan/action.js';
import type { Plan } from '../plan/plan.js';
import { asMap, asText, dig, isMap, type JsonMap, mapValues, toJson, tryParseJson } from '../util/json.js';
import { item, list, type MaybeBlock } from './blocks.js';
import type { Report, ReportedOperation } from './schema.js';

/** Other annotations of a Secret may hold a copy of its values. */
const SHOWN_ANNOTATIONS = [RELEASE_NAME, RELEASE_NAMESPACE, RESOURCE_POLICY, RECORD, GUARD_MARKER];

/** The plan as a report holds it, with no Secret value. */
export function reportPlan(plan: Plan): ReportedOperation[] {
  return plan.map((operation) => {
    const { type, summary } = operation;
    if (type === 'write') return { type, summary, objects: operation.actions.map(reportWrite) };
    if (type === 'prune') {
      const objects = operation.objects.map((one) => ({
        ...refOf(one),
        verb: 'delete' as const,
        uid: one.live.metadata.uid,
      }));
      return { type, summary, objects };
    }
    if (type !== 'helm')
      return {
        type,
        summary,
        objects: operation.objects.map(refOf),
        ...(type === 'backup' && { file: operation.file }),
      };
    const { objects, command, meanwhile, onFailure } = operation;
    const beside = meanwhile.map((then) => ({
      type: then.type,
      summary: then.summary,
      objects: then.objects.map(refOf),
    }));
    return {
      type,
      summary,
      objects,
      command,
      meanwhile: beside.length > 0 ? beside : undefined,
      onFailure: reportPlan(onFailure),
    };
  });
}

function reportWrite(action: Action): ReportedOperation['objects'][number] {
  const { type: verb, target } = action;
  const payload = withoutTime(payloadOf(action));
  const shows = verb !== 'delete' && !isHelmRecord(target, asMap(payload.metadata));
  return {
    ...refOf(target),
    verb,
    uid: verb === 'create' ? undefined : action.precondition?.uid,
    content: shows ? (isSecret(target) ? withSecretHidden(payload) : payload) : undefined,
  };
}

/** The record will have the time of the real run. Without it, two dry runs give the same report. */
function withoutTime(payload: JsonMap): JsonMap {
  const record = tryParseJson(asText(dig(payload, 'metadata', 'annotations', RECORD)) ?? '');
  if (!isMap(record)) return payload;
  const metadata = asMap(payload.metadata);
  const annotations = { ...asMap(metadata.annotations), [RECORD]: toJson({ ...record, at: '(now)' }) };
  return { ...payload, metadata: { ...metadata, annotations } };
}

export function withSecretHidden(secret: JsonMap): JsonMap {
  const hide = (map: unknown, shown: string[] = []) =>
    map && mapValues(asMap(map), (value, key) => (value === null || shown.includes(key) ? value : HIDDEN));
  const metadata = asMap(secret.metadata);
  return {
    ...secret,
    metadata: { ...metadata, annotations: hide(metadata.annotations, SHOWN_ANNOTATIONS) },
    data: hide(secret.data),
    stringData: hide(secret.stringData),
  };
}

function sayOperation({ type, summary, objects, file }: ReportedOperation): string {
  // The summary of Helm's run says what it acts on.
  const subject = type === 'helm' ? '' : (file ?? someNames(uniqueByKey(objects)));
  return subject ? `${summary}: ${subject}` : summary;
}

/** A numbered step for each operation. */
export function planSteps({ plan = [] }: Report): MaybeBlock {
  const items = plan.map((operation) => {
    const also = [
      ...(operation.meanwhile ?? []).map((then) => `meanwhile, ${sayOperation(then)}`),
      ...(operation.onFailure ?? []).map((then) => `if Helm fails, ${sayOperation(then)}`),
    ];
    return item('', sayOperation(operation), [list(also)], 3);
  });
  return items.length > 0 && { type: 'steps', items };
}
