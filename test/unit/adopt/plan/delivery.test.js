import { historyOf } from '../../../../src/helm/releases/history.ts';
import { undeliveredFields } from '../../../../src/objects/compare/undelivered.ts';
import { overlay } from '../../../../src/util/json.ts';
import { asLive, planOf, revisionOf, tableOf } from '../../../support/facts.js';
import { configMap, object, service, widget } from '../../../support/objects.js';
import {
  adopting,
  changing,
  hook,
  keeping,
  ofRelease,
  running,
  settings,
  web,
  writtenBy,
} from '../../../support/situations.js';

/** How the first object gets the chart's version, or the codes that refuse it. */
function means(situation) {
  const { steps, plan = [] } = planOf(situation);
  const refusals = steps[0].findings.filter(({ severity }) => severity === 'refuse').map(({ code }) => code);
  const written = plan.flatMap(({ type, name, lease, objects }) => {
    if (type === 'set-claims')
      return objects.flatMap(({ forHelm, fromHelm }) =>
        [forHelm ? 'fields for Helm' : [], fromHelm ? 'fields from Helm' : []].flat(),
      );
    return lease === 'take' ? 'a revision' : name === 'exact' ? 'a write' : [];
  });
  return [...refusals, ...written];
}

const [tcp, udp] = ['TCP', 'UDP'].map((protocol) => ({ name: protocol, port: 443, protocol }));
const ports = (...list) => service('web', { ports: list });
const withEnv = (...env) => running('app:1', { env });
const [plain, other] = ['1', '2'].map((value) => ({ name: 'T', value }));
const referred = { name: 'T', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } };
const autoscaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
  spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' } },
});
const drifted = (more) => keeping(widget('w'), { live: [widget('w', { size: 2 })], ...more });
const route = 'post-renderer';
const fields = (manager, fieldsV1) => ({ metadata: { managedFields: [{ manager, fieldsV1 }] } });
const afterFailure = (manager) => {
  const live = overlay(
    configMap('a', {}, { key: 'value', left: 'x' }),
    fields(manager, { 'f:data': { 'f:left': {} } }),
  );
  const history = historyOf('configmap', [
    revisionOf([settings]),
    revisionOf([configMap('a', {}, { left: 'x' })], { number: 2, status: 'failed' }),
  ]);
  return { gets: [settings], history, beside: [ofRelease('web', live)] };
};

tableOf("what it takes to deliver the chart's version", means, [
  ['a plain change', changing(running('app:1'), running('app:2'))],
  ['a port that loses UDP', changing(ports(tcp, udp), ports(tcp)), 'a revision', 'a write'],
  ['a port that gains UDP', changing(ports(tcp), ports(tcp, udp)), 'a revision', 'a write'],
  ['the same server-side', changing(ports(tcp), ports(tcp, udp), { helm: 4 })],
  ['the same through the post-renderer', changing(ports(tcp), ports(tcp, udp), { route }), 'not-exact'],
  ['the same by the bare command', changing(ports(tcp), ports(tcp, udp), { route: 'bare' }), 'not-exact'],
  ['both protocols as before', changing(ports(tcp, udp), overlay(ports(tcp, udp), { spec: { type: 'NodePort' } }))],
  ['a variable that no longer stands twice', changing(withEnv(plain, other), withEnv(other)), 'a revision', 'a write'],
  [
    'a pull secret with no name',
    keeping(web({ pod: { imagePullSecrets: [{ name: 'a' }] } }), {
      had: [web({ pod: { imagePullSecrets: [{}] } })],
      live: undefined,
    }),
    'a revision',
    'a write',
  ],
  [
    'a value by hand beside a new valueFrom',
    changing(web(), withEnv(referred), { live: [withEnv(plain)] }),
    'a revision',
  ],
  ['the same server-side', changing(web(), withEnv(referred), { live: [withEnv(plain)], helm: 4 }), 'fields for Helm'],
  [
    'the same through the post-renderer',
    changing(web(), withEnv(referred), { live: [withEnv(plain)], route }),
    'not-exact',
  ],
  ['a custom resource that has drifted', drifted(), 'a revision'],
  ['the same through the post-renderer', drifted({ route }), 'a write'],
  ['the same before a hook', drifted({ route, gets: [widget('w'), hook(settings)] }), 'not-exact'],
  [
    'the same by a removal, which leaves no field manager',
    { ...keeping(widget('w'), { live: [] }), beside: [ofRelease('web', widget('w', {}))] },
    'a revision',
  ],
  ['a custom resource that only the chart changes', changing(widget('w'), widget('w', { size: 2 }))],
  ['replicas that an autoscaler takes over', changing(web({ replicas: 6 }), [web(), autoscaler]), 'a revision'],
  ['the same server-side', changing(web({ replicas: 6 }), [web(), autoscaler], { helm: 4 }), 'fields from Helm'],
  [
    'the same with an autoscaler outside the chart',
    changing(web({ replicas: 6 }), web(), { beside: [autoscaler] }),
    'a revision',
  ],
  ['replicas that nobody takes over', changing(web({ replicas: 6 }), web())],
  ['a key that a failed revision has left', afterFailure('helm'), 'a revision'],
  ['a key that it never wrote', afterFailure('kubectl-edit')],
]);

/** What the read-back misses in the object as it is `afterwards`. */
function missed([situation, afterwards]) {
  const { effect } = planOf({ ...situation, options: { detail: true } }).steps[0].prediction;
  return undeliveredFields({ ...effect, isAnswered: true }, asLive(afterwards));
}

const data = (values) => configMap('a', {}, values);
const changed = changing(data({ a: '1', b: '1' }), data({ a: '2' }));
const restored = keeping(data({ a: '1' }), { live: [data({ a: '0' })] });

tableOf('the read-back', missed, [
  ["the chart's version", [changed, data({ a: '2' })]],
  ['the old version', [changed, data({ a: '1', b: '1' })], 'data.a', 'data.b'],
  ['a third value', [changed, data({ a: '3' })], 'data.a'],
  ['a placeholder that a hook fills', [changing(data({}), data({ a: '' })), data({ a: 'x' })]],
  ['a field that someone has added', [changed, data({ a: '2', c: '1' })]],
  ['a new value that a controller takes back', [changed, writtenBy('operator', data({ a: '1' }))], 'data.a'],
  ['a dropped field that a controller sets from now on', [changed, writtenBy('operator', data({ a: '2', b: '1' }))]],
  ['a field that a controller sets after each deploy', [restored, writtenBy('operator', data({ a: '0' }))]],
  ['replicas that have moved', [changing(web({ replicas: 1 }), web({ replicas: 2 })), web({ replicas: 5 })]],
  ['an adopted object as it was', [adopting(data({ a: '1' }), data({ a: '2' })), data({ a: '1' })], 'data.a'],
]);
