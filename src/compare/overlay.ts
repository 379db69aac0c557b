import { asList, asMap, dig, isEmpty, isMap, type JsonMap } from '../model/json.js';
import { differences } from './compare.js';
import { sameScalar } from './equal.js';
import { labelBy, mergeKeyOf } from './lists.js';
import { type Path, shapeOf } from './path.js';

/** Fields of built-in kinds that the server leaves out when they are false or 0. */
const OMITTED_ZERO =
  /\.(?:host(?:Network|PID|IPC|Port)|readOnly|stdin|stdinOnce|tty|paused|minReadySeconds|initialDelaySeconds|publishNotReadyAddresses|preserveUnknownFields|priority)$/;
const FREE_FORM = /^(?:data|binaryData)\.|(?:labels|annotations)\./;

/**
 * The live object once `desired` is applied, worked out without the server: for when it refuses a dry run, or is not
 * asked. Fields that `previous` set and `desired` does not are removed; other live fields stay.
 */
export function overlay(live: JsonMap, desired: JsonMap, previous: JsonMap | undefined, builtIn: boolean): JsonMap {
  const isDropped = (value: unknown, path: Path) => {
    const shape = shapeOf(path);
    if (!builtIn || FREE_FORM.test(shape)) return false;
    if (value === false || value === 0) return OMITTED_ZERO.test(shape);
    return value === '' || (typeof value === 'object' && value !== null && isEmpty(value));
  };

  const merge = (current: unknown, wanted: unknown, earlier: unknown, path: Path): unknown => {
    if (wanted === undefined) {
      if (earlier === undefined) return current;
      return isMap(current) && isMap(earlier) ? merge(current, {}, earlier, path) : undefined;
    }
    if (wanted === null || (current === undefined && isDropped(wanted, path))) return undefined;
    if (Array.isArray(wanted) && Array.isArray(current)) return mergeList(current, wanted, asList(earlier), path);
    if (!isMap(wanted)) return sameScalar(path, current, wanted) ? current : wanted;
    const fields = Object.keys({ ...asMap(current), ...wanted }).map((key) => [
      key,
      merge(dig(current, key), dig(wanted, key), dig(earlier, key), [...path, key]),
    ]);
    return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
  };

  const mergeList = (current: unknown[], wanted: unknown[], earlier: unknown[], path: Path): unknown[] => {
    const label = builtIn ? labelBy(mergeKeyOf(path), current, wanted) : undefined;
    if (!label) {
      // Such a list is replaced whole; but extra fields in otherwise equal items are most likely defaults.
      const merged = wanted.map((item, index) => merge(current[index], item, earlier[index], path));
      return differences(current, merged, path).length === 0 ? current : wanted;
    }
    const match = (list: unknown[], item: unknown) => list.find((other) => label(other) === label(item));
    const merged = wanted.map((item) => merge(match(current, item), item, match(earlier, item), path));
    const kept = current.flatMap((item) => {
      if (match(wanted, item)) return merged.splice(0, 1);
      return match(earlier, item) ? [] : [item];
    });
    return [...kept, ...merged];
  };

  return asMap(merge(live, desired, previous, []));
}
