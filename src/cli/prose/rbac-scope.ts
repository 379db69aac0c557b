import type { RbacScope } from '../../model/options.js';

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
