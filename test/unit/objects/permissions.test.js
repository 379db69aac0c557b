import { lackingPermissions, permissionsOf, verbsByTarget } from '../../../src/objects/permissions.js';
import { tableOf } from '../../support/facts.js';

const rule = (resources, verbs, more) => ({ apiGroups: [''], resources, verbs, ...more });
const url = (path) => ({ nonResourceURLs: [path], verbs: ['get'] });
const lacking = ([wanted, held, namespace]) =>
  [
    ...verbsByTarget(lackingPermissions(permissionsOf({ rules: wanted }), permissionsOf({ rules: held }, namespace))),
  ].map(([target, verbs]) => `${verbs} ${target}`);
const pods = rule(['pods'], ['get']);

tableOf('the permissions that one role has and another lacks', lacking, [
  ['another grouping', [[rule(['pods', 'nodes'], ['get'])], [rule(['nodes'], ['get']), pods]]],
  ['a verb', [[rule(['pods'], ['get', 'list'])], [pods]], 'list pods'],
  ['wildcards', [[pods], [rule(['*'], ['*'], { apiGroups: ['*'] })]]],
  ['a wildcard that is wanted', [[rule(['pods'], ['*'])], [pods]], '* pods'],
  ['one name', [[{ ...pods, resourceNames: ['a'] }], [pods]]],
  ['every name', [[pods], [{ ...pods, resourceNames: ['a'] }]], 'get pods'],
  ['a subresource', [[rule(['pods/log'], ['get'], { apiGroups: ['x'] })], [pods]], 'get pods.x/log'],
  ['a URL below a wildcard', [[url('/metrics/a')], [url('/metrics/*')]]],
  ['a URL, and a wildcard for resources', [[url('/a')], [rule(['*'], ['*'], { apiGroups: ['*'] })]], 'get /a'],
  ['only in one namespace', [[pods], [pods], 'shop'], 'get pods'],
]);
