import { differences } from '../compare/compare.js';
import { contentOf } from '../compare/normalise.js';
import { formatPath } from '../compare/path.js';
import type { Rendered } from '../manifests/objects.js';
import { UsageError } from '../model/errors.js';
import { nameOf, refOf } from '../model/kubernetes.js';
import { HOOK } from '../model/marks.js';
import { some } from '../model/text.js';
import type { Check } from './check.js';
import type { CheckedObject, RunFacts } from './facts.js';

/** How an upgrade would not do what the install does. */
type Mismatch = { route: 'bare' | 'exact'; command: string } & (
  | { by: 'hook'; event: string }
  | { by: 'crd' }
  | { by: 'render'; differences: string[] }
  | { by: 'error'; message: string }
);

export const installDiffers: Check<'install-differs', Mismatch> = {
  code: 'install-differs',
  severity: 'refuse',
  rule: {
    async release(run) {
      const {
        becomesUpgrade: route,
        objects,
        wording,
        chartWords = ['CHART'],
        policy: { release },
      } = run;
      const anchor = objects.find(({ firstWrite, preexisting }) => firstWrite || preexisting);
      if (!route || !anchor) return [];
      const common = { route, command: wording.ours('install', release.name, ...chartWords, '-n', release.namespace) };
      const hooks = run.hookEvents.length === 0 ? [] : objects.filter(({ rendered }) => rendered.hook);
      const missing = objects.filter(({ creates, staleFields }) => creates || staleFields?.length === 0);
      const rendering = await renderDifference(run);
      return [
        ...hooks.flatMap((hook) =>
          unpairedEvents(hook.rendered).map((event): [CheckedObject, Mismatch] => [
            hook,
            { ...common, by: 'hook', event },
          ]),
        ),
        ...missing.map((crd): [CheckedObject, Mismatch] => [crd, { ...common, by: 'crd' }]),
        ...(rendering ? [[anchor, { ...common, ...rendering }] as [CheckedObject, Mismatch]] : []),
      ];
    },
  },
  message(difference) {
    const why =
      difference.route === 'bare'
        ? 'after this command, Helm upgrades where it would have installed'
        : 'to remove fields, a client-side Helm must upgrade where it would have installed';
    switch (difference.by) {
      case 'hook':
        return `${why}, so this ${difference.event} hook would ${difference.event.endsWith('install') ? 'not run' : 'run'}`;
      case 'crd':
        return `${why}, so this CRD of the chart's crds/ would not be installed`;
      case 'render':
        return `${why}, and the chart then renders otherwise: ${some(difference.differences)}`;
      case 'error':
        return `${why}, and the chart then fails to render: ${difference.message}`;
    }
  },
  remedy: ({ route, command }) => [
    route === 'bare'
      ? { text: 'To adopt and install in one run, give your usual values to:', paste: [command], harmless: true }
      : {
          text: 'Run `kubectl adopt install` without --exact, and then `kubectl adopt upgrade` with --exact=TYPE/NAME for each object.',
        },
  ],
  allowWhen: 'where the running app needs nothing of the install',
};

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

async function renderDifference({ renderAs, renderedAsInstall, objects, hookEvents }: RunFacts) {
  if (!renderAs) return undefined;
  const deployed = (render: Rendered[]) =>
    render.filter(
      ({ hook, annotations }) => !hook || (hookEvents.length > 0 && /install|upgrade/i.test(String(annotations[HOOK]))),
    );
  const rendered = objects.filter(({ reason }) => reason.code !== 'chart-crd').map((object) => object.rendered);
  const install = deployed(renderedAsInstall ? rendered : await renderAs('install'));
  const upgrade = await renderAs('upgrade').catch((error: unknown) =>
    error instanceof UsageError ? error : Promise.reject(error),
  );
  if (upgrade instanceof UsageError) return { by: 'error', message: upgrade.message.split('\n')[0] ?? '' } as const;
  const found = renderDifferences(install, deployed(upgrade));
  // What differs between two installs is random, or the time.
  const noise = found.length > 0 ? renderDifferences(install, deployed(await renderAs('install'))) : [];
  const real = found.filter(({ id }) => !noise.some((other) => other.id === id)).map(({ text }) => text);
  return real.length > 0 ? ({ by: 'render', differences: real } as const) : undefined;
}

/** An object that only one render has goes by its kind alone, since its name may be the random part. */
export function renderDifferences(install: Rendered[], upgrade: Rendered[]): { id: string; text: string }[] {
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
