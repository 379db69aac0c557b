import { table } from '../../../support/facts.js';
import { ingress, service } from '../../../support/objects.js';
import { adopting, changing } from '../../../support/situations.js';

const typed = (type, nodePort) => service('web', { type, ports: [{ port: 80, nodePort }] });
const tls = (secretName) => ({ tls: [{ hosts: ['a.test'], secretName }] });
table('loses-address', [
  ['a load balancer', adopting(typed('LoadBalancer'), typed('ClusterIP')), 'web refuse'],
  ['the same on a routine deploy', changing(typed('LoadBalancer'), typed('ClusterIP'))],
  ['another node port', adopting(typed('NodePort', 30001), typed('NodePort', 30002)), 'web refuse'],
  ['a node port that the chart leaves open', adopting(typed('NodePort', 30001), typed('LoadBalancer'))],
  ['a host', adopting(ingress('web', 'a.test'), ingress('web', 'chart-example.local')), 'web refuse'],
  ['a host under a wildcard', adopting(ingress('web', 'a.shop.test'), ingress('web', '*.shop.test'))],
  [
    'a host that another route takes',
    adopting(ingress('web', 'a.test'), [ingress('web', 'b.test'), ingress('new', 'a.test')]),
  ],
  [
    'another certificate',
    adopting(ingress('web', 'a.test', tls('real')), ingress('web', 'a.test', tls('chart'))),
    'web refuse',
  ],
]);
