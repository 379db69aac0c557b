import { nameOf } from '../../model/kubernetes.js';
import type { ObjectRef, Release } from '../../model/report.js';

/** What the printed roles cover, and what they do not. */
export function rbacNotes(release: Release, roles: ObjectRef[]): string[] {
  return [
    `Enough to adopt this render into release ${release.namespace}/${release.name}, and to diff, capture and unguard it.`,
    '',
    'Helm itself needs more, and that is not granted here:',
    `  - get, list, create and update on Secrets in "${release.namespace}", where it stores the release (and removal of them, to trim history);`,
    '  - get, create and patch on every kind in the chart, and removal of what a later chart drops;',
    '  - whatever its hooks, lookups and --wait use.',
    'verify, undo, --from-release and rendering a CHART as an upgrade also need get and list on those Secrets.',
    '',
    'A patch of a Role or binding, even a dry run, needs every permission that it grants, or the verb escalate on the role',
    '(bind, for a binding). Either lets the account raise its own rights, so neither is granted here.',
    ...(roles.length > 0 ? ['That concerns:', ...roles.map((role) => `  - ${nameOf(role)}`)] : []),
  ];
}
