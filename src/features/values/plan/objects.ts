/** The two sides of the search: what the chart renders, and what is live. */

import { FieldOwners } from '../../../objects/authored/field-owners.js';
import { manifestOf } from '../../../objects/authored/manifest.js';
import { contentOf } from '../../../objects/compare/normalise.js';
import type { Path, Segment } from '../../../objects/compare/path.js';
import type { Schema } from '../../../objects/compare/schema.js';
import {
  type FieldsEntry,
  isCrd,
  isSecret,
  keyOf,
  type LiveMetadata,
  type Whole,
} from '../../../objects/kubernetes.js';
import { isKubectl } from '../../../objects/managed-fields.js';
import { tryParseYaml } from '../../../objects/manifests/head.js';
import { HELM_FIELD_MANAGER, markedFor } from '../../../objects/marks.js';
import type { ObjectRef, Release } from '../../../objects/refs.js';
import { secretValues } from '../../../objects/secrets/values.js';
import { workloadSpec } from '../../../objects/typed.js';
import { asMap, asText, dig, isMap, type JsonMap, mapValues, toJson, without } from '../../../util/json.js';

export interface ChartObject extends ObjectRef {
  /** Its template and its place there, which stay the same when its name changes. */
  slot: string;
  text: string;
  content: JsonMap;
}

/** A live value as the server holds it, and as its author wrote it: without defaults and controllers' fields. */
export interface LiveValue {
  held: unknown;
  written: unknown;
}

export interface LiveCopy extends Whole, LiveValue {
  /** Another release has it, so the chart should not come to render it. */
  isTaken: boolean;
}

/** A field of a live object. */
export interface Site {
  object: ObjectRef;
  path: Path;
}

export function inside({ held, written }: LiveValue, step: string | number): LiveValue {
  return { held: dig(held, step), written: dig(written, step) };
}

export function below({ object, path }: Site, step: Segment): Site {
  return { object, path: [...path, step] };
}

export function itemOf(item: unknown, index: number): Segment {
  return { index, label: asText(dig(item, 'name')) ? `name=${dig(item, 'name')}` : String(index) };
}

/** A site inside another has the other's id as its start. */
export function idOf({ object, path }: Site): string {
  return `${keyOf(object)}\n${path.map((step) => `${typeof step === 'string' ? step : step.index}\n`).join('')}`;
}

export function linesOf(text: unknown): string[] | undefined {
  return typeof text === 'string' && text.includes('\n') ? text.split('\n') : undefined;
}

/** What an object says, with its name, since a value may change that too. */
export function comparable(ref: ObjectRef, object: JsonMap): JsonMap {
  const content = contentOf(ref, object);
  const { labels, annotations } = asMap(content.metadata);
  const metadata = { name: ref.name, labels, annotations: isSecret(ref) ? {} : annotations };
  // The search renders a CRD without its schemas. The remainder, which comes from the whole chart, compares them.
  return { ...content, metadata, ...(isCrd(ref) && { spec: without(asMap(content.spec), ['versions']) }) };
}

export function liveCopy(object: Whole, release: Release, autoscaled: boolean, schema: Schema | undefined): LiveCopy {
  const { live } = object;
  const written = comparable(object, manifestOf({ ...object, autoscaled, schema }));
  const isWritten = writtenByAuthor(live.metadata);
  const metadata = mapValues(asMap(written.metadata), (map, name) =>
    isMap(map) ? Object.fromEntries(Object.entries(map).filter(([key]) => isWritten(name, key))) : map,
  );
  // One replica is what the server would fill in.
  const spec = workloadSpec(written).replicas === 1 ? { spec: without(asMap(written.spec), ['replicas']) } : {};
  const isTaken = markedFor(live.metadata, release) === 'other';
  return { ...object, held: comparable(object, live), written: { ...written, metadata, ...spec }, isTaken };
}

/** A label or an annotation is a controller's unless kubectl, Helm or whoever wrote most of the object has set it. */
function writtenByAuthor({ managedFields = [] }: LiveMetadata): (map: string, key: string) => boolean {
  const size = ({ fieldsV1, subresource }: FieldsEntry) => (subresource ? 0 : toJson(fieldsV1).length);
  const [main] = [...managedFields].sort((a, b) => size(b) - size(a));
  const metadata = FieldOwners.of(managedFields).field('metadata');
  return (map, key) => {
    const { managers } = metadata.field(map).field(key);
    return (
      managers.length === 0 ||
      managers.some((manager) => isKubectl(manager) || [HELM_FIELD_MANAGER, main?.manager].includes(manager))
    );
  };
}

/** A Secret's values in clear, by their keys. They are only ever searched. */
export function secretTexts(object: ChartObject): [string, string][] {
  return isSecret(object) ? secretValues(object.content).map(([key, bytes]) => [key, bytes.toString()]) : [];
}

/** Whether the site is one of these, or inside one. */
export function isWithin(site: Site, ids: string[]): boolean {
  const id = ids.length > 0 ? idOf(site) : '';
  return ids.some((outer) => id.startsWith(outer));
}

/** Two files of settings in YAML or JSON, which are compared by what they say. Undefined unless both are that. */
export function asSettings(...texts: unknown[]): object[] | undefined {
  if (!texts.every((text) => typeof text === 'string' && /^[{[]|\n/.test(text))) return undefined;
  const parsed = texts.map((text) => tryParseYaml(String(text)));
  return parsed.every((one): one is object => typeof one === 'object' && one !== null) ? parsed : undefined;
}
