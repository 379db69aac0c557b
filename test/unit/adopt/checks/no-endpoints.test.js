import { overlay } from '../../../../src/util/json.ts';
import { table } from '../../../support/facts.js';
import { deployment, mounting, object, service, withPodLabels } from '../../../support/objects.js';
import { changing, ofRelease, web, withMetadata } from '../../../support/situations.js';

const listening = (ports, more) => ({ ...web({ container: { ports }, ...more }), status: { readyReplicas: 2 } });
const podOf = ({ kind, spec: { template } }) => ({
  ...object('v1', 'Pod', 'web-0', { spec: template.spec, status: { conditions: [{ type: 'Ready', status: 'True' }] } }),
  metadata: {
    name: 'web-0',
    labels: { ...template.metadata.labels, 'pod-template-hash': 'h', 'pod-name': 'web-0' },
    ownerReferences: [
      { controller: true, ...(kind === 'Deployment' ? { kind: 'ReplicaSet', name: 'web-h' } : { kind, name: 'web' }) },
    ],
  },
});
const node = { ...object('v1', 'Node', 'n'), spec: { taints: [] }, status: { allocatable: { cpu: '4' } } };
const serving = (from, to, ...more) => changing(from, to, { beside: [podOf(from[0]), node, ...more] });
const to = (...targets) =>
  service('web', { ports: targets.map((targetPort, index) => ({ name: `p${index}`, port: 80 + index, targetPort })) });
const [http, metrics] = [
  { name: 'http', containerPort: 8080 },
  { name: 'metrics', containerPort: 9090 },
];
const app = listening([http]);
const stateful = (image, rollingUpdate) => ({
  ...listening([], { replicas: 2, container: { image }, updateStrategy: { rollingUpdate } }),
  kind: 'StatefulSet',
});
const ofOnePod = service('web', { selector: { 'pod-name': 'web-0' } });
const pooled = withMetadata(node, { labels: { 'eks.amazonaws.com/nodegroup': 'a' } });
const posted = (situation) => ({ ...situation, route: 'post-renderer' });
const naming = serving([listening([]), to(8080)], [app, to('http')]);
const moving = (options) => {
  const status = { observedGeneration: 1, updatedReplicas: 1, readyReplicas: 1 };
  const old = ofRelease('web', withMetadata({ ...web(options), status }, { generation: 1 }));
  const front = service('web');
  return changing([web(options), front], [deployment('next', options), service('web', { selector: { app: 'next' } })], {
    live: [front],
    beside: [old, podOf(old)],
  });
};
table('no-endpoints', [
  ['a number that the pods do not declare', serving([app, to(8080)], [app, to(80)]), 'web refuse'],
  ['pods that declare no port', serving([listening([]), to(8080)], [listening([]), to(80)])],
  ['a number in the place of its name', serving([app, to('http')], [app, to(8080)])],
  ['a number that moves on both sides', serving([app, to(8080)], [listening([{ containerPort: 80 }]), to(80)])],
  [
    'the same through the post-renderer',
    posted(serving([app, to(8080)], [listening([{ containerPort: 80 }]), to(80)])),
    'web warn',
  ],
  ['a name that only the new pods have', naming],
  ['the same through the post-renderer', posted(naming), 'web refuse'],
  [
    'the same where the strategy ends every pod first',
    serving([listening([]), to(8080)], [listening([http], { strategy: { type: 'Recreate' } }), to('http')]),
    'web warn',
  ],
  [
    'a selector that gains a label',
    serving(
      [app, to(8080)],
      [withPodLabels(app, { app: 'web', v: '2' }), overlay(to(8080), { spec: { selector: { v: '2' } } })],
    ),
  ],
  ['a move to another workload', moving({})],
  ['the same through the post-renderer', posted(moving({})), 'web refuse'],
  ['the same where both mount one claim', moving(mounting('data')), 'web refuse'],
  [
    'the same where both take one host port',
    moving({ container: { ports: [{ containerPort: 80, hostPort: 80 }] } }),
    'web refuse',
  ],
  [
    'a null in the node affinity',
    serving(
      [app],
      [
        listening([http], {
          pod: {
            affinity: {
              nodeAffinity: {
                requiredDuringSchedulingIgnoredDuringExecution: {
                  nodeSelectorTerms: [
                    { matchExpressions: [{ key: 'a', operator: 'DoesNotExist', values: null }], matchFields: null },
                  ],
                },
              },
            },
          },
        }),
      ],
    ),
  ],
  ['a container that is null', serving([app], [listening([http], { pod: { containers: [null] } })])],
  [
    'a selector with a number',
    serving([app, to(8080)], [app, service('web', { selector: { app: 'web', version: 2 } })]),
    'web refuse',
  ],
  [
    'a number that moves under its name',
    serving([app, to('http')], [listening([{ ...http, containerPort: 80 }]), to('http')]),
  ],
  [
    'pods that move away from the number',
    serving([app, to(8080)], [listening([{ containerPort: 80 }]), to(8080)]),
    'web refuse',
  ],
  [
    'one of two ports, on a Service outside the chart',
    serving([listening([http, metrics])], [listening([http, { ...metrics, name: 'stats' }])], to('http', 'metrics')),
    'web refuse',
  ],
  [
    'a new port with its container port',
    serving([app, to('http')], [listening([http, metrics]), to('http', 'metrics')]),
  ],
  [
    'a selector that fits no running pod',
    serving([app, to('http')], [app, { ...to('http'), spec: { ...to('http').spec, selector: { app: 'x' } } }]),
    'web refuse',
  ],
  [
    'a Service of one pod, by a label that its controller gives it',
    serving(
      [stateful('a'), ofOnePod],
      [{ ...stateful('b'), spec: { ...stateful('b').spec, template: listening([http]).spec.template } }, ofOnePod],
    ),
  ],
  ['a workload that is dropped', serving([app, to('http')], [to('http')]), 'web refuse'],
  ['a scale to 0', serving([app, to('http')], [listening([http], { replicas: 0 }), to('http')]), 'web warn'],
  [
    'a StatefulSet that may take all its pods at once',
    serving([stateful('a'), to()], [stateful('b', { maxUnavailable: '100%' }), to()]),
    'web warn',
  ],
  ['a StatefulSet that takes one at a time', serving([stateful('a'), to()], [stateful('b'), to()])],
  [
    'a node selector that fits no node',
    serving([app], [listening([http], { pod: { nodeSelector: { disk: 'ssd' } } })]),
    'web refuse',
  ],
  [
    'a request that fits no node',
    serving([web()], [web({ container: { resources: { requests: { cpu: 5 } } } })]),
    'web refuse',
  ],
  ['a request that fits', serving([web()], [web({ container: { resources: { requests: { cpu: '3500m' } } } })])],
  [
    'a request that waits for a node of a pool',
    changing(web(), web({ container: { resources: { requests: { cpu: 5 } } } }), { beside: [pooled] }),
    'web warn',
  ],
]);
