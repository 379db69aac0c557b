/** Compares an object after Helm's run with what was predicted for it. */

import type { LiveObject } from '../kubernetes.js';
import { isKubectl } from '../managed-fields.js';
import { FIELD_MANAGER, HELM_FIELD_MANAGER } from '../marks.js';
import { type Difference, differences } from './compare.js';
import { contentOf } from './normalise.js';
import { formatPath, isWithin, type Path } from './path.js';
import type { Effect } from './prediction.js';

const overlaps = (a: Path, b: Path) => isWithin(formatPath(a), formatPath(b)) || isWithin(formatPath(b), formatPath(a));

/** The fields that the chart was to set or drop, and that are not so in the `live` object. */
export function undeliveredFields({ write, before, after, changes, isAnswered }: Effect, live: LiveObject): string[] {
  const { ref, schema, desired, previous } = write;
  const [chart, now] = [contentOf(ref, desired), contentOf(ref, live)];
  const among = (fields: Difference[], path: Path) => fields.some((field) => overlaps(field.path, path));
  const [unlikeChart, moved] = [differences(chart, now, schema), differences(before, now, schema)];
  const news = previous ? differences(contentOf(ref, previous), chart, schema) : changes;
  // A controller that sets a field again after each deploy, such as a webhook's certificate, has taken nothing back.
  const isShared = (live.metadata.managedFields ?? []).some(
    ({ manager = '', subresource }) =>
      !subresource && !isKubectl(manager) && ![HELM_FIELD_MANAGER, FIELD_MANAGER].includes(manager),
  );
  return differences(now, after, schema)
    .filter(({ path, before: found, after: wanted }) => {
      // The replicas are an autoscaler's to move at any time, and an empty value is there for someone to fill.
      if (!among(changes, path) || formatPath(path) === 'spec.replicas' || wanted === '') return false;
      // The server leaves out most fields that are 0 or false.
      if (found === undefined && (wanted === 0 || wanted === false)) return false;
      const hasMoved = among(moved, path);
      if (wanted === undefined) return !hasMoved && !isShared;
      const isCharts = among(
        unlikeChart.filter((field) => field.before !== undefined),
        path,
      );
      return isCharts && (isAnswered || !hasMoved) && (!isShared || among(news, path));
    })
    .map(({ path }) => formatPath(path));
}
