import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap, crd, installCrd, secret, widget } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { scenario } from '../../support/scenario.js';

const paths = ({ changes }) => changes.map(({ path }) => path);

describe("comparing by the server's schema", () => {
  it('takes a field for a quantity only where the schema does', async () => {
    const user = await scenario();
    const group = `${user.namespace}.test`;
    const definition = crd(group);
    const quantity = { 'x-kubernetes-int-or-string': true, pattern: '^[0-9]+([KMGTPE]i|[numkMGTPE])?$' };
    const { properties } = definition.spec.versions[0].schema.openAPIV3Schema.properties.spec;
    Object.assign(properties, {
      disk: quantity,
      default: { type: 'object', properties: { version: { type: 'string' } } },
    });
    await installCrd(user, definition);
    await user.apply(widget('w', { disk: '1Gi', default: { version: '1.1' } }, group));
    const args = [
      'diff',
      'web',
      '-f',
      user.manifest(widget('w', { disk: '1024Mi', default: { version: '1.10' } }, group)),
    ];
    expect(paths((await exits(4, user.report(args))).objects.w)).to.eql(['spec.default.version']);
    await ok(user.adopt(['install', 'web', user.chart(widget('w', { default: { version: '1.10' } }, group))]));
    expect((await user.get(`gadgetry.${group}/w`)).spec.default.version).to.equal('1.10');
  });

  it('sees finalizers and ownerReferences, in diff and since a capture', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    const source = ['web', '-f', user.manifest(configMap('a'))];
    await ok(user.adopt(['capture', ...source, '--to', 'before.json']));
    const held = configMap('a', {
      finalizers: ['example.com/hold'],
      ownerReferences: [{ apiVersion: 'v1', kind: 'Secret', name: 'boss', uid: '1' }],
    });
    const { objects } = await exits(4, user.report(['diff', 'web', '-f', user.manifest(held)]));
    expect(paths(objects.a)).to.eql(['metadata.finalizers', 'metadata.ownerReferences']);
    await user.apply(held);
    const since = await ok(user.report(['verify', ...source, '--since', 'before.json', '--any-owner']));
    expect(since.objects.a.since.changedFields).to.eql(['metadata.finalizers', 'metadata.ownerReferences[uid=1]']);
  });

  it('downloads no Secret that is not in the render', async () => {
    const user = await scenario();
    const ours = Array.from({ length: 10 }, (_, index) => secret(`s-${index}`));
    await user.apply([...ours, secret('unrelated')]);
    const { env, requests } = await faultProxy(user, () => false);
    const source = ['web', '-f', user.manifest(ours)];
    await ok(user.adopt(['diff', ...source], { env }));
    await ok(user.adopt(['capture', ...source, '--to', 'before.json'], { env }));
    const lists = requests.filter(({ phase, url }) => phase === 'list' && url.includes('/secrets?'));
    expect(lists.filter(({ url }) => !url.includes('labelSelector=owner'))).to.eql([]);
    expect(user.readJson('before.json').objects).to.have.length(10);
  });
});
