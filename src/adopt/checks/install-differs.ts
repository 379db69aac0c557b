import { unpairedEvents } from '../../objects/compare/first-deploy.js';
import { some } from '../../util/text.js';
import { type AdoptionStep, chartCrdOf, isAdopting } from '../plan/step.js';
import type { Check } from './check.js';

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
    release(run) {
      const { objects, wording, chartWords = ['CHART'], release } = run;
      const anchor = objects.find(isAdopting);
      if (!run.asFound?.becomesUpgrade || !anchor) return [];
      const route = run.options.route === 'bare' ? ('bare' as const) : ('exact' as const);
      const common = { route, command: wording.ours('install', release.name, ...chartWords, '-n', release.namespace) };
      const hooks = run.hookEvents.length === 0 ? [] : objects.filter(({ rendered }) => rendered.hook);
      const missing = objects.filter((crd) => {
        const { creates, isApplied, staleFields } = chartCrdOf(crd) ?? {};
        return (creates && !isApplied) || staleFields?.length === 0;
      });
      const rendering = run.source.differenceAsUpgrade(run.hookEvents.length > 0);
      return [
        ...hooks.flatMap((hook) =>
          unpairedEvents(hook.rendered).map((event): [AdoptionStep, Mismatch] => [
            hook,
            { ...common, by: 'hook', event },
          ]),
        ),
        ...missing.map((crd): [AdoptionStep, Mismatch] => [crd, { ...common, by: 'crd' }]),
        ...(rendering ? [[anchor, { ...common, ...rendering }] as [AdoptionStep, Mismatch]] : []),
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
          text: 'Run `kubectl adopt install` without --exact, and then `kubectl adopt upgrade` with it.',
        },
  ],
  through: ({ route }) => (route === 'bare' ? 'deploy' : undefined),
  allowWhen: 'where the running app needs nothing of the install',
};
