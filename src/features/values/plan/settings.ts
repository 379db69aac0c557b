/** The values that a search has chosen, each with where it came from. */

import { formatPath } from '../../../objects/compare/path.js';
import { asMap, isEmpty, isMap, type JsonMap, overlay } from '../../../util/json.js';
import type { Site } from './objects.js';

export type KeyPath = string[];

export interface Assignment {
  path: KeyPath;
  value: unknown;
}

/** One or more values that are tried together, such as an image's repository and tag. */
export interface Setting {
  assignments: Assignment[];
  /** The key that was probed. The entries of one map share it. */
  group: string;
  /** The live fields that it is meant to render. The first is named in its comment. */
  sites: Site[];
  /** The chart cannot render without a value here, and this one only stands in for it. */
  isPlaceholder?: boolean;
  /** It replaces a whole selector, and with that the labels that come from it. */
  isSelector?: boolean;
}

export function dotted(path: KeyPath): string {
  return formatPath(path);
}

export function withAssignments(values: JsonMap, assignments: Assignment[]): JsonMap {
  const nested = ({ path, value }: Assignment) => asMap(path.reduceRight((inner, key) => ({ [key]: inner }), value));
  return assignments.reduce((all, assignment) => overlay(all, nested(assignment)), values);
}

export function valuesOf(given: JsonMap, settings: Setting[]): JsonMap {
  return withAssignments(
    given,
    settings.flatMap(({ assignments }) => assignments),
  );
}

/** Every value of a map that is no filled map itself. */
export function leavesOf(values: JsonMap, path: KeyPath = []): Assignment[] {
  return Object.entries(values).flatMap(([key, value]) =>
    isMap(value) && !isEmpty(value) ? leavesOf(value, [...path, key]) : [{ path: [...path, key], value }],
  );
}

/** Every scalar, at any depth. */
export function scalarsIn(value: unknown): unknown[] {
  if (value === null || value === undefined) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(scalarsIn) : [value];
}

/** What a chart's `if` takes for false. The server drops most such fields too. */
export function isBlank(value: unknown): boolean {
  return !value || (typeof value === 'object' && isEmpty(value));
}
