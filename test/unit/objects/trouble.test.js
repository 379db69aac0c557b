import { troublesOf } from '../../../src/objects/workloads/trouble.ts';
import { tableOf } from '../../support/facts.js';

const pod = (status) => ({ metadata: { uid: 'pod' }, status });
const container = (state, lastState) => pod({ containerStatuses: [{ name: 'app', image: 'a:2', state, lastState }] });
const waiting = (reason, message) => ({ waiting: { reason, message } });
const warning = (uid, message) => ({ involvedObject: { uid }, message });
const ready = pod({ conditions: [{ type: 'Ready', status: 'True' }] });

tableOf(
  'why pods do not get ready',
  ({ status, pods = [], events = [] }) => troublesOf({ metadata: { uid: 'own' }, status }, pods, events),
  [
    [
      'an image',
      { pods: [1, 2].map(() => container(waiting('ImagePullBackOff', 'no such tag'))) },
      'the image a:2 cannot be pulled: no such tag',
    ],
    [
      'no node',
      { pods: [pod({ conditions: [{ type: 'PodScheduled', status: 'False', message: 'Insufficient cpu' }] })] },
      'a pod fits no node: Insufficient cpu',
    ],
    [
      'a crash',
      { pods: [container(waiting('CrashLoopBackOff'), { terminated: { exitCode: 137, reason: 'OOMKilled' } })] },
      'the container app exits with code 137 (OOMKilled)',
    ],
    [
      'a missing Secret',
      { pods: [container(waiting('CreateContainerConfigError', 'no secret "db"'))] },
      'the container app cannot start: no secret "db"',
    ],
    [
      'the latest Event',
      { pods: [container({})], events: [warning('pod', 'mount'), warning('pod', 'probe'), warning('other', 'x')] },
      'probe',
    ],
    [
      'a quota',
      { status: { conditions: [{ type: 'ReplicaFailure', status: 'True', message: 'exceeded quota' }] } },
      'exceeded quota',
    ],
    [
      "a StatefulSet's own Event",
      { pods: [ready], events: [warning('own', 'create Pod failed')] },
      'create Pod failed',
    ],
    ['a pod that is starting', { pods: [container(waiting('ContainerCreating'))] }],
    ['a pod that has recovered', { pods: [ready], events: [warning('pod', 'probe')] }],
  ],
);
