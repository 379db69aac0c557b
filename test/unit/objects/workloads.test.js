import { expect } from 'chai';
import { imageNameOf, parseImage, programOf } from '../../../src/objects/workloads/images.js';
import { claimNamesOf, claimStemsOf, stemOfClaim } from '../../../src/objects/workloads/set-claims.js';
import { filesOf, sourcesOfPod, variablesOf } from '../../../src/objects/workloads/sources.js';

describe('an image', () => {
  for (const [image, repository, tag, digest, program, name] of [
    ['nginx', 'nginx', '', '', 'nginx', 'nginx'],
    ['docker.io/library/nginx:1.27', 'docker.io/library/nginx', '1.27', '', 'nginx', 'nginx'],
    ['bitnami/redis:v7', 'bitnami/redis', 'v7', '', 'bitnami/redis', 'redis'],
    ['localhost/app', 'localhost/app', '', '', 'app', 'app'],
    ['registry:5000/app', 'registry:5000/app', '', '', 'app', 'app'],
    ['registry:5000/a/b/c:1', 'registry:5000/a/b/c', '1', '', 'b/c', 'c'],
    ['app@sha256:ab', 'app', '', 'sha256:ab', 'app', 'app'],
    ['app:1@sha256:ab', 'app', '1', 'sha256:ab', 'app', 'app'],
    [undefined, '', '', '', '', ''],
  ])
    it(`is read from ${image}`, () => {
      expect(parseImage(image)).to.eql({ repository, tag, digest });
      expect([programOf({ image }), imageNameOf(image)]).to.eql([program, name]);
    });
});

describe("a StatefulSet's claims", () => {
  const setWith = (spec) => ({ spec: { volumeClaimTemplates: [{ metadata: { name: 'data' } }], ...spec } });

  for (const [spec, names] of [
    [{}, ['data-db-0']],
    [{ replicas: 0 }, []],
    [{ replicas: 2, ordinals: { start: 5 } }, ['data-db-5', 'data-db-6']],
  ])
    it(`are [${names}] for ${JSON.stringify(spec)}`, () =>
      expect(claimNamesOf('db', setWith(spec), 'data')).to.eql(names));

  for (const [name, isIts] of [
    ['data-db-0', true],
    ['data-db-12', true],
    ['data-db', false],
    ['data-db-old', false],
    ['data-db-1-0', false],
    ['data-other-db-0', false],
    ['logs-db-0', false],
  ])
    it(`${isIts ? 'include' : 'do not include'} ${name}`, () =>
      expect(claimStemsOf('db', setWith()).includes(stemOfClaim(name))).to.equal(isIts));
});

describe('what a pod takes from ConfigMaps and Secrets', () => {
  const dataOf = ({ name }) => (name === 'known' ? new Map(Object.entries({ a: '1', b: '2' })) : undefined);
  const said = (settings) => settings.map(({ name, value, from }) => `${name}=${value} ${from?.kind ?? 'pod'}`);
  const keyRef = (field, name, more) => ({ name: 'V', valueFrom: { [field]: { name, key: 'a', ...more } } });

  for (const [pod, sources] of [
    [
      { volumes: [{ configMap: { name: 'c' } }, { secret: { secretName: 's', optional: true } }] },
      'ConfigMap/c Secret/s?',
    ],
    [{ volumes: [{ projected: { sources: [{ secret: { name: 's' } }, { downwardAPI: {} }] } }] }, 'Secret/s'],
    [{ initContainers: [{ envFrom: [{ configMapRef: { name: 'c' } }] }] }, 'ConfigMap/c'],
    [
      { containers: [{ env: [keyRef('secretKeyRef', 's', { optional: true }), { name: 'W', value: 's' }] }] },
      'Secret/s?',
    ],
    [{ volumes: [{ configMap: { name: '' } }, { emptyDir: {} }] }, ''],
  ])
    it(`is "${sources}" in ${JSON.stringify(pod)}`, () => {
      const found = sourcesOfPod(pod).map(({ kind, name, optional }) => `${kind}/${name}${optional ? '?' : ''}`);
      expect(found.join(' ')).to.equal(sources);
    });

  for (const [container, variables] of [
    [{ envFrom: [{ prefix: 'P_', secretRef: { name: 'known' } }] }, ['P_a=1 Secret', 'P_b=2 Secret']],
    [{ envFrom: [{ secretRef: { name: 'other' } }] }, []],
    [{ env: [keyRef('configMapKeyRef', 'known'), { name: 'W', value: 'x' }] }, ['V=1 ConfigMap', 'W=x pod']],
    [{ env: [keyRef('secretKeyRef', 'other')] }, ['V=undefined Secret']],
  ])
    it(`gives the variables [${variables}]`, () => expect(said(variablesOf(container, dataOf))).to.eql(variables));

  for (const [mount, items, files] of [
    [{}, undefined, ['/etc/a=1 Secret', '/etc/b=2 Secret']],
    [{}, [{ key: 'b', path: 'c' }], ['/etc/c=2 Secret']],
    [{ subPath: 'a' }, undefined, ['/etc=1 Secret']],
    [{ name: 'other' }, undefined, []],
  ])
    it(`gives the files [${files}]`, () => {
      const container = { volumeMounts: [{ name: 'v', mountPath: '/etc', ...mount }] };
      const pod = { volumes: [{ name: 'v', secret: { secretName: 'known', items } }] };
      expect(said(filesOf(container, pod, dataOf))).to.eql(files);
    });
});
