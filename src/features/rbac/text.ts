import { nameOf } from '../../objects/kubernetes.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import type { RbacScope } from './options.js';

/** What the printed roles cover, and what they do not. */
export function rbacNotes(release: Release, roles: ObjectRef[]): string[] {
  return [
    `Enough to adopt this render into release ${release.namespace}/${release.name}, and to diff, capture and unguard it.`,
    'Where it has a workload or a Service, the lists tell whether the service stays up. Without them, a run warns and goes on.',
    'Unless these are the roles for --no-guard, they can store the objects as found, and so can list every Secret of the namespace.',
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

/** What the flags of `rbac` add to the printed roles. Without them, nothing. */
export function scopeNotes({ moveFrom = [], renameTo, disown, lock }: RbacScope): string[] {
  const editing = [moveFrom.length > 0 && '--move-from', renameTo && 'rename', disown && 'disown'].filter(Boolean);
  const notes = [
    editing.length > 0 &&
      `Also enough for ${editing.join(', ')}. The roles name Helm's present records: print them again after an upgrade.`,
    renameTo && 'A rename with CHART runs Helm, with the needs above.',
    lock &&
      'Also enough for lock. It proves itself by a dry run, which takes the right to delete the objects. The right to create',
    lock && 'admission policies cannot be limited to one, and lets the account block any write in the cluster.',
    (editing.length > 0 || lock) &&
      "Finding a history takes list, which shows every Secret (or ConfigMap) of the release's namespace.",
  ].filter((note) => typeof note === 'string');
  return notes.length > 0 ? ['', ...notes] : [];
}
