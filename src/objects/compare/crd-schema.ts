/** What the server takes from custom resources when their CRD changes. */

import { isDeepStrictEqual } from 'node:util';
import { unique } from '../../util/collections.js';
import { asMap, dig, isMap, type JsonMap, without } from '../../util/json.js';
import { formatPath } from './path.js';

const keepsUnknown = (schema: unknown) => dig(schema, 'x-kubernetes-preserve-unknown-fields') === true;

/** Whether the new schema has no room for some field of the old one. That judges where the resources may not be read. */
export function narrows(was: unknown, will: unknown): boolean {
  if (was === undefined) return false;
  if (will === undefined) return true;
  if (keepsUnknown(was) && !keepsUnknown(will) && !dig(will, 'additionalProperties')) return true;
  const fields = [
    ...Object.keys(asMap(dig(was, 'properties'))).map((key) => ['properties', key]),
    ['items'],
    ['additionalProperties'],
  ];
  return fields.some(
    (path) =>
      !(keepsUnknown(will) && dig(will, ...path) === undefined) && narrows(dig(was, ...path), dig(will, ...path)),
  );
}

/**
 * The fields of a resource that the new schema prunes. A controller writes the status again, and nobody has chosen a
 * value that is the old schema's default.
 */
export function prunedFields(resource: JsonMap, was: unknown, will: unknown): string[] {
  const search = (value: unknown, old: unknown, next: unknown, path: string[]): string[][] => {
    if (Array.isArray(value)) return value.flatMap((item) => search(item, dig(old, 'items'), dig(next, 'items'), path));
    const isEmbedded = dig(next, 'x-kubernetes-embedded-resource') === true;
    return Object.entries(without(asMap(value), isEmbedded ? OWN_FIELDS : [])).flatMap(([key, inner]) => {
      const [had, gets] = [old, next].map((of) => dig(of, 'properties', key) ?? dig(of, 'additionalProperties'));
      if (isMap(gets)) return search(inner, had, gets, [...path, key]);
      const isDefault = isDeepStrictEqual(inner, dig(had, 'default'));
      return gets === true || keepsUnknown(next) || next === undefined || isDefault ? [] : [[...path, key]];
    });
  };
  return unique(search(without(resource, [...OWN_FIELDS, 'status']), was, will, []).map(formatPath));
}

const OWN_FIELDS = ['apiVersion', 'kind', 'metadata'];
