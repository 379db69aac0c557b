/** How a chart's first deploy differs when Helm upgrades in the place of an install. */

import { UsageError } from '../../util/errors.js';
import { nameOf, refOf } from '../kubernetes.js';
import type { Rendered } from '../manifests/objects.js';
import { HOOK } from '../marks.js';
import { differences } from './compare.js';
import { contentOf } from './normalise.js';
import { formatPath } from './path.js';

/** Renders the chart as this revision of a release that has no values yet. Revision 1 is an install. */
export type RenderAs = (revision: number) => Promise<Rendered[]>;

/** The hook's events that only one of an install and an upgrade has. */
export function unpairedEvents({ annotations }: Pick<Rendered, 'annotations'>): string[] {
  const events = String(annotations[HOOK] ?? '')
    .split(',')
    .map((event) => event.trim().toLowerCase());
  return ['pre', 'post'].flatMap((when) => {
    const has = [`${when}-install`, `${when}-upgrade`].filter((event) => events.includes(event));
    return has.length === 1 ? has : [];
  });
}

/** Undefined when the chart renders alike. `asInstall` is such a render, where there is one already. */
export async function renderDifference(renderAs: RenderAs, asInstall: Rendered[] | undefined, runsHooks: boolean) {
  const deployed = (render: Rendered[]) =>
    render.filter(
      ({ hook, annotations }) => !hook || (runsHooks && /install|upgrade/i.test(String(annotations[HOOK]))),
    );
  const install = deployed(asInstall ?? (await renderAs(1)));
  const upgrade = await renderAs(2).catch((error: unknown) =>
    error instanceof UsageError ? error : Promise.reject(error),
  );
  if (upgrade instanceof UsageError) return { by: 'error', message: upgrade.message.split('\n')[0] ?? '' } as const;
  const found = renderDifferences(install, deployed(upgrade));
  if (found.length === 0) return undefined;
  // What differs between two upgrades is random, or goes by the revision's number. What differs only once is the time.
  const [again, next] = [deployed(await renderAs(1)), deployed(await renderAs(3))];
  const [repeated, noise] = [renderDifferences(again, next), renderDifferences(deployed(upgrade), next)].map((all) =>
    all.map(({ id }) => id),
  );
  const real = found.filter(({ id }) => repeated?.includes(id) && !noise?.includes(id)).map(({ text }) => text);
  return real.length > 0 ? ({ by: 'render', differences: real } as const) : undefined;
}

/** An object that only one render has goes by its kind alone, since its name may be the random part. */
function renderDifferences(install: Rendered[], upgrade: Rendered[]): { id: string; text: string }[] {
  const refOfRendered = (object: Rendered) => refOf({ ...object, namespace: object.namespace ?? '' });
  const byName = (render: Rendered[]) => new Map(render.map((object) => [nameOf(refOfRendered(object)), object]));
  const [before, after] = [byName(install), byName(upgrade)];
  return [...new Map([...before, ...after])].flatMap(([name, object]) => {
    const [one, other] = [before.get(name), after.get(name)];
    if (!one || !other) return [{ id: object.kind, text: `${name} is only in the ${one ? 'install' : 'upgrade'}` }];
    if (one.document.text === other.document.text) return [];
    const [a, b] = [one, other].map((copy) => contentOf(refOfRendered(copy), copy.content()));
    return differences(a, b)
      .map(({ path }) => `${name} ${formatPath(path)}`)
      .map((text) => ({ id: text, text }));
  });
}
