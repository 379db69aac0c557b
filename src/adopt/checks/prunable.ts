/** `kubectl apply --prune -l` deletes what kubectl once applied, has the label, and is no longer in the files. */

import { APP_KINDS } from '../../objects/apps/members.js';
import { type Existing, keyOf, type PartialObject, qualifiedName, someNames } from '../../objects/kubernetes.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { LAST_APPLIED, MANAGED_BY, RELEASE_NAME } from '../../objects/marks.js';
import { groupBy } from '../../util/collections.js';
import { type Finding, warning } from '../../util/findings.js';
import { count } from '../../util/text.js';
import { each } from '../../util/unread.js';
import { isWritten } from '../plan/step.js';
import { can } from '../route.js';
import type { RunFacts } from './run-facts.js';

/** Applied files nearly always have one of these. Secrets are not listed, since a namespace may have thousands. */
const APPLIED_KINDS = APP_KINDS.filter(({ kind }) =>
  ['Deployment', 'StatefulSet', 'DaemonSet', 'Service', 'ConfigMap'].includes(kind),
);

/** The labels by which a prune could select the object, after our stamp. */
function pruneLabels({ metadata }: PartialObject): string[] {
  const labels = metadata.annotations?.[LAST_APPLIED] ? Object.entries(metadata.labels ?? {}) : [];
  return labels.filter(([key]) => key !== MANAGED_BY).map((pair) => pair.join('='));
}

/** The danger is real only where kubectl goes on applying other objects with the same label. One warning a namespace. */
export function prunableFindings({ list, wording, options, objects: steps }: RunFacts): Finding[] {
  const exposed = steps
    .filter(isPresent)
    .filter(({ state, namespace, live }) => state === 'adoptable' && namespace && pruneLabels(live).length > 0);
  if (!can(options.route, 'write') || exposed.length === 0) return [];
  const rendered = new Set(steps.filter(isWritten).map(keyOf));
  const staysApplied = (other: Existing) =>
    !rendered.has(keyOf(other)) && !other.live.metadata.annotations?.[RELEASE_NAME];

  const warnings = each(
    groupBy(exposed, ({ namespace }) => namespace),
    (objects) => {
      const [{ namespace }] = objects;
      const lists = each(APPLIED_KINDS, ({ apiVersion, kind, depth }) => list(apiVersion, kind, namespace, depth));
      const adopted = new Set(objects.flatMap(({ live }) => pruneLabels(live)));
      const others = lists
        .flatMap((found) => found ?? [])
        .filter((other) => staysApplied(other) && pruneLabels(other.live).some((label) => adopted.has(label)));
      const shared = new Set(others.flatMap(({ live }) => pruneLabels(live)));
      // If listing is forbidden, assume that there are such objects.
      const isKnown = lists.every(Boolean);
      const prunable = objects.filter(({ live }) => !isKnown || pruneLabels(live).some((label) => shared.has(label)));
      if (prunable.length === 0) return [];
      const names = prunable.map(({ resource, name }) => `${qualifiedName(resource)}/${name}`);
      const command = wording.command('kubectl', 'annotate', '-n', namespace, ...names, `${LAST_APPLIED}-`);
      const why =
        others.length > 0 ? `, because of a label shared with ${someNames(others)}, which kubectl still applies` : '';
      return warning(
        'prunable',
        `\`kubectl apply --prune\` can still delete ${count(prunable.length, 'adopted object')}${why}. If you prune, run \`${command}\``,
        { names },
      );
    },
  );
  return warnings.flat();
}
