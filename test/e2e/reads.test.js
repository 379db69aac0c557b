import { expect } from 'chai';
import { ok } from '../support/exec.js';
import { configMap, configMaps, helmMarks, secret } from '../support/objects.js';
import { faultProxy } from '../support/proxy.js';
import { lastLine, scenario } from '../support/scenario.js';

function createAll(user, objects) {
  return Promise.all(
    objects.map((object) => user.cluster.request('POST', `/api/v1/namespaces/${user.namespace}/configmaps`, object)),
  );
}

describe('reading at scale', () => {
  it('finds 1,000 owned objects with one discovery and one metadata list', async () => {
    const user = await scenario();
    await createAll(
      user,
      configMaps(1000).map(({ metadata }) => configMap(metadata.name, helmMarks('web', user.namespace))),
    );
    const { env, requests } = await faultProxy(user, () => false);
    expect(lastLine(await ok(user.adopt(['web', '-f', user.manifest(configMaps(1000))], { env })))).to.include(
      'owned=1000',
    );
    expect(requests.map(({ phase }) => phase)).to.eql(['discovery', 'list']);
    expect(requests[1].headers.accept).to.include('PartialObjectMetadataList');
  });

  it('stops listing a collection that is much larger than the render', async () => {
    const user = await scenario();
    await createAll(user, [...configMaps(300, 'a'), ...configMaps(8, 'z')]);
    const { env, requests } = await faultProxy(user, () => false);
    expect(
      lastLine(await ok(user.adopt(['web', '-f', user.manifest(configMaps(8, 'z')), '--dry-run'], { env }))),
    ).to.include('adoptable=8');
    expect(requests.filter(({ phase }) => phase === 'list')).to.have.length(1);
  });

  it('lists nothing to adopt a few objects, and keeps to --concurrency', async () => {
    const user = await scenario({ helm: 4 });
    const objects = [...configMaps(5), secret('s')];
    await user.apply(objects);
    let [open, most] = [0, 0];
    const { env, requests } = await faultProxy(user, async () => {
      most = Math.max(most, ++open);
      await new Promise((resolve) => setTimeout(resolve, 20));
      open--;
    });
    await ok(user.adopt(['web', '-f', user.manifest(objects), '--concurrency', '2'], { env }));
    expect(requests.filter(({ phase }) => phase === 'list')).to.eql([]);
    expect(most).to.equal(2);
  });
});
