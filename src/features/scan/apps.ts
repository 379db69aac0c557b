import type { Group } from '../../objects/apps/groups.js';
import { nameOf, refOf } from '../../objects/kubernetes.js';
import type { LiveApps, Member } from '../../ownership/survey/live-apps.js';
import { sayOwner } from '../../ownership/survey/sentences.js';
import { groupBy, unique } from '../../util/collections.js';
import type { Wording } from '../../util/wording.js';
import type { NextCommand, ScanApp } from './schema.js';

export function reportApps({ groups, unused }: LiveApps, wording: Wording): ScanApp[] {
  const repeated = new Set(groupBy(groups, ({ name }) => name).flatMap((same) => (same.length > 1 ? same : [])));
  return groups.map((group) => {
    const { name, namespace, type, members } = group;
    const objects = members.map(({ object, reason }) => ({
      ...refOf(object),
      state: object.ownership.state,
      owner: sayOwner(object.ownership),
      reason,
    }));
    const owners = unique(objects.map(({ owner }) => owner ?? 'nobody'));
    // Each namespace may have a group of this name, and two exports cannot share a folder.
    const folder = namespace && (type !== 'app' || repeated.has(group)) ? `${namespace}/${name}` : name;
    const next = nextFor(group, folder.toLowerCase(), unused, wording);
    return { name, namespace: namespace || null, type, owners, size: objects.length, next, objects };
  });
}

function nextFor(
  { name, namespace, members }: Group<Member>,
  folder: string,
  unused: LiveApps['unused'],
  { ours }: Wording,
): NextCommand | null {
  const objects = members.map(({ object }) => object).filter((object) => !unused.has(object));
  const [first] = objects;
  if (!first) return null;
  const to = ['--to', `./${folder}`];
  const where = namespace ? ['-n', namespace] : [];
  const outside = objects.filter(({ release }) => !release);
  if (outside.length === 0 && first.release)
    return { purpose: 'Check the release', command: ours('verify', first.release.name, '-n', first.release.namespace) };
  // Only an object that is named is exported whoever owns it.
  const byApp = namespace && outside.every(({ ownership }) => ownership.state === 'unmanaged');
  const selection = byApp ? ['--app', name] : outside.map(nameOf);
  return { purpose: 'Make a chart', command: ours('export', ...selection, ...where, ...to) };
}

export function splitAdvice(
  apps: ScanApp[],
  namespace: string | undefined,
  { ours }: Wording,
): NextCommand | undefined {
  const isOpen = ({ next, objects }: ScanApp) => next && objects.some(({ state }) => state === 'unmanaged');
  if (!apps.some((app) => isOpen(app) && (!namespace || app.namespace))) return undefined;
  const scope = namespace ? ['-n', namespace] : ['-A'];
  return {
    purpose: 'Make a chart of each app, and a helmfile',
    command: ours('export', '--split', ...scope, '--to', `./${namespace ?? 'cluster'}`),
  };
}
