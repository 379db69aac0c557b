import { configMap, failing, widget } from '../objects.js';

/** The server refuses this hook, so Helm fails after it has applied the whole manifest. */
export const failingHook = {
  ...failing,
  metadata: { name: 'zz-hook', annotations: { 'helm.sh/hook': 'post-install,post-upgrade' } },
};

/**
 * The objects that were there before Helm, each with a field that no chart sets. Helm applies `data` before the Service
 * that fails and `custom` after it, and patches a custom resource in another way.
 */
export const ESTATE = {
  data: {
    rendered: configMap('data'),
    liveOnly: ['data', 'extra'],
    collection: (namespace) => `/api/v1/namespaces/${namespace}/configmaps`,
  },
  custom: {
    rendered: widget('custom'),
    liveOnly: ['spec', 'colour'],
    collection: (namespace) => `/apis/shared.test/v1/namespaces/${namespace}/gadgetry`,
  },
};
export const NAMES = Object.keys(ESTATE);

const FAILURES = { midway: [failing], hook: [failingHook] };

/** Every chart also has an object that Helm creates itself. */
export function chartObjects({ lists, fails }) {
  return [
    ...lists.map((name) => ESTATE[name].rendered),
    configMap('{{ .Release.Name }}-own'),
    ...(FAILURES[fails] ?? []),
  ];
}
