import { table } from '../../../support/facts.js';
import { claim } from '../../../support/objects.js';
import { adopting, recreating, set, web } from '../../../support/situations.js';

const live = (readyReplicas, spec) => ({ ...set({ replicas: 2, ...spec }), status: { replicas: 2, readyReplicas } });
const withLogs = (spec) => set({ replicas: 2, volumeClaimTemplates: [claim('data'), claim('logs')], ...spec });
const replacing = (from, to) => adopting(from, to, recreating('StatefulSet/web'));
const onDelete = { updateStrategy: { type: 'OnDelete' } };
const next = (spec) => web({ container: { image: 'app:2' }, ...spec });
table('stalled-rollout', [
  ['a new claim for ready pods', replacing(live(2), withLogs())],
  ['the same while a pod is not ready', replacing(live(1), withLogs()), 'web refuse'],
  ['the same under OnDelete', replacing(live(2, onDelete), withLogs(onDelete)), 'web refuse'],
  [
    'the same under a partition',
    replacing(live(2), withLogs({ updateStrategy: { rollingUpdate: { partition: 1 } } })),
    'web refuse',
  ],
  ['the same with no pods', replacing(set(onDelete), withLogs(onDelete))],
  ['a pause that only the live object has', adopting(web({ paused: true }), next()), 'web warn'],
  ['the same under --exact', adopting(web({ paused: true }), next(), { options: { exact: true } })],
  ['a pause that the chart has too', adopting(web({ paused: true }), next({ paused: true }))],
  ['a pause over pods that do not change', adopting(web({ paused: true }), web())],
]);
