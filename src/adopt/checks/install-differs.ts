import { renderDifference, unpairedEvents } from '../../objects/compare/first-deploy.js';
import { some } from '../../util/text.js';
import type { Check } from './check.js';
import type { CheckedObject } from './facts.js';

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
      const render = objects.filter(({ reason }) => reason.code !== 'chart-crd').map(({ rendered }) => rendered);
      const rendering =
        run.renderAs &&
        (await renderDifference(run.renderAs, run.renderedAsInstall ? render : undefined, run.hookEvents.length > 0));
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
      ? { text: 'To adopt and install in one run, give your usual values to:', paste: [command] }
      : {
          text: 'Run `kubectl adopt install` without --exact, and then `kubectl adopt upgrade` with --exact=TYPE/NAME for each object.',
        },
  ],
  allowWhen: 'where the running app needs nothing of the install',
};
