/** The live fields that must go for the chart's version to be live, and that Helm's merge can leave. */

import { asMap, dig, isMap, type JsonMap, mapValues, without } from '../../util/json.js';
import { FieldOwners } from '../authored/field-owners.js';
import { isCustomResource } from '../kubernetes.js';
import { withStringDataAsData } from '../managed-fields.js';
import { HELM_FIELD_MANAGER } from '../marks.js';
import { sameItem } from './lists.js';
import { contentOf } from './normalise.js';
import type { HelmWrite } from './prediction.js';
import type { Schema } from './schema.js';

const ONE_OF: [RegExp, string[]][] = [
  [/\.env$/, ['value', 'valueFrom']],
  [/\.env\.valueFrom$/, ['configMapKeyRef', 'secretKeyRef', 'fieldRef', 'resourceFieldRef', 'fileKeyRef']],
  [/(?:Probe|\.postStart|\.preStop)$/, ['exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep']],
  [/\.volumeMounts$/, ['subPath', 'subPathExpr']],
  [/^spec$/, ['minAvailable', 'maxUnavailable']],
  [/^spec\.defaultBackend$/, ['service', 'resource']],
  [/^spec\.defaultBackend\.service\.port$/, ['name', 'number']],
];

/** Each of these fields goes only with one `type` of the map that holds it. */
const OF_TYPE: [RegExp, string, string][] = [
  [/^spec\.(?:strategy|updateStrategy)$/, 'rollingUpdate', 'RollingUpdate'],
  [/\.(?:seccomp|appArmor)Profile$/, 'localhostProfile', 'Localhost'],
];

/** The fields of a live map that the server does not take beside those that the chart sets in it. */
function excludedBy(wanted: JsonMap, live: JsonMap, shape: string): string[] {
  const sets = (key: string) => (wanted[key] ?? '') !== '';
  const sources = Object.keys({ ...live, ...wanted }).filter((key) => key !== 'name');
  const group = /spec\.volumes$/.test(shape) ? sources : (ONE_OF.find(([place]) => place.test(shape))?.[1] ?? []);
  const [, field, type] = OF_TYPE.find(([place]) => place.test(shape)) ?? [];
  return [
    ...(group.some((key) => (wanted[key] ?? undefined) !== undefined) ? group : []),
    ...(field && sets('type') && wanted.type !== type ? [field] : []),
    ...(field && sets(field) && live.type !== type ? ['type'] : []),
  ].filter((key) => (wanted[key] ?? undefined) === undefined);
}

/** `content` without the fields that exclude one of the chart's, such as a `value` beside its `valueFrom`. */
export function withoutExcluded({ ref, schema: root, desired }: HelmWrite, content: JsonMap): JsonMap {
  const visit = (value: unknown, wanted: unknown, schema: Schema, path: string[]): unknown => {
    if (Array.isArray(value))
      return value.map((item) => visit(item, sameItem(wanted, item, schema), schema.items, path));
    if (!isMap(value) || !isMap(wanted)) return value;
    return mapValues(without(value, excludedBy(wanted, value, path.join('.'))), (field, key) =>
      visit(field, wanted[key], schema.field(key), [...path, key]),
    );
  };
  return isCustomResource(ref) ? content : asMap(visit(content, contentOf(ref, desired), root, []));
}

/**
 * `content` without the fields that the `earlier` manifest has and the chart lacks. `mayGo` is asked for each, with its
 * field managers. What others have put beside them stays.
 */
export function withoutDropped(
  { ref, live, schema: root, desired }: HelmWrite,
  content: JsonMap,
  earlier: JsonMap,
  mayGo: (managers: string[], shape: string) => boolean,
): JsonMap {
  const visit = (value: unknown, wanted: unknown, old: unknown, at: Place): unknown => {
    const { schema, owners, path } = at;
    if (old === undefined || old === null) return value;
    // A server-side apply stores a null in a map of texts as an empty one.
    const isDropped = wanted === undefined || (wanted === null && value !== '');
    const goes = isDropped && mayGo(owners.managers, path.join('.'));
    if (isMap(value) && !schema.isAtomic && !at.isItem) {
      const rest = fieldsOf(value, wanted, old, at);
      // The defaults that the server has put beside Helm's fields stand under Helm's name.
      const isHelms = (key: string) => String(owners.field(key).managers) === HELM_FIELD_MANAGER;
      return goes && Object.keys(rest).every(isHelms) ? undefined : rest;
    }
    if (Array.isArray(value) && schema.applyKeys) {
      const rest = value.flatMap((item) => {
        const [next, was] = [wanted, old].map((list) => sameItem(list, item, schema));
        return visit(item, next, was, { schema: schema.items, owners: owners.item(item), path, isItem: true }) ?? [];
      });
      return goes && rest.length === 0 ? undefined : rest;
    }
    if (isDropped) return goes ? undefined : value;
    return isMap(value) ? fieldsOf(value, wanted, old, at) : value;
  };
  const fieldsOf = (value: JsonMap, wanted: unknown, old: unknown, { schema, owners, path }: Place): JsonMap => {
    const fields = mapValues(value, (field, key) =>
      visit(field, dig(wanted, key), dig(old, key), {
        schema: schema.field(key),
        owners: schema.isAtomic ? owners : owners.field(key),
        path: [...path, key],
      }),
    );
    return Object.fromEntries(Object.entries(fields).filter(([, field]) => field !== undefined));
  };
  const owners = FieldOwners.of(live.metadata.managedFields?.map(withStringDataAsData));
  return fieldsOf(content, contentOf(ref, desired), contentOf(ref, earlier), { schema: root, owners, path: [] });
}

interface Place {
  schema: Schema;
  owners: FieldOwners;
  path: string[];
  /** An item of a list goes whole, since it is none without its key. */
  isItem?: boolean;
}
