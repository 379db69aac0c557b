import { table } from '../../../support/facts.js';
import { claim, configMap, mounting, widget } from '../../../support/objects.js';
import { bound, changing, hook, policy, set, space, web } from '../../../support/situations.js';

const owned = { ...bound('db-1'), metadata: { name: 'db-1', ownerReferences: [{ uid: 'uid-db' }] } };

const overHook = (workload) => changing(workload, [workload, hook(claim('data'))], { beside: [hook(bound('data'))] });
table('cascade', [
  ['a bound claim', changing(bound('data'), []), 'data refuse'],
  ['a claim that never got a volume', changing(claim('data'), [])],
  ['a Namespace with something in it', changing(space, [], { beside: [configMap('a')] }), 'space refuse'],
  ['an empty Namespace', changing(space, [])],
  [
    'a StatefulSet under whenDeleted: Delete',
    changing(set(policy('whenDeleted')), [], { beside: [bound('data-web-0')] }),
    'web refuse',
  ],
  ['a StatefulSet that leaves its claims', changing(set(), [], { beside: [bound('data-web-0')] })],
  ["an operator's resource that owns a claim", changing(widget('db'), [], { beside: [owned] }), 'db refuse'],
  ["the release's own hook, which a workload mounts", overHook(web(mounting('data'))), 'data refuse'],
  ['such a hook that no workload mounts', overHook(web())],
]);
