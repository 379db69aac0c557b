import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap, configMaps, crd, helmMarks, installCrd, secret, widget } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { lastLine, RECORD, scenario, toYaml } from '../../support/scenario.js';

function createAll(user, objects) {
  return Promise.all(
    objects.map((object) => user.cluster.request('POST', `/api/v1/namespaces/${user.namespace}/configmaps`, object)),
  );
}

const listsObjects = ({ phase, url }) => phase === 'list' && !url.includes('labelSelector=owner');

describe('reading at scale', () => {
  it('finds 1,000 owned objects with one metadata list', async () => {
    const user = await scenario();
    await createAll(
      user,
      configMaps(1000).map(({ metadata }) => configMap(metadata.name, helmMarks('web', user.namespace))),
    );
    const release = {
      name: 'web',
      namespace: user.namespace,
      version: 1,
      info: { status: 'deployed' },
      manifest: toYaml(configMaps(1000)),
    };
    const labels = { owner: 'helm', name: 'web', version: '1', status: 'deployed' };
    await user.apply(
      secret(
        'sh.helm.release.v1.web.v1',
        { labels },
        { release: gzipSync(JSON.stringify(release)).toString('base64') },
      ),
    );
    const { env, requests } = await faultProxy(user, () => false);
    expect(lastLine(await ok(user.adopt(['web', '-f', user.manifest(configMaps(1000))], { env })))).to.include(
      'owned=1000',
    );
    // The others are for Helm's history, and for a journal.
    expect(requests.map(({ phase }) => phase).sort()).to.eql(['discovery', 'list', 'list', 'read']);
    expect(requests.at(-1).headers.accept).to.include('PartialObjectMetadataList');
  });

  it('stamps hundreds of objects, and says nothing but the advice', async () => {
    const user = await scenario();
    await createAll(user, configMaps(200));
    const { stderr } = await ok(user.adopt(['web', '-f', user.manifest(configMaps(200)), '--no-preflight']));
    expect(stderr).to.match(/^Now deploy/);
    const { body } = await user.cluster.request('GET', `/api/v1/namespaces/${user.namespace}/configmaps`);
    expect(body.items.filter(({ metadata }) => metadata.annotations?.[RECORD])).to.have.length(200);
  });

  it('stops listing a collection that is much larger than the render', async () => {
    const user = await scenario();
    await createAll(user, [...configMaps(300, 'a'), ...configMaps(8, 'z')]);
    const { env, requests } = await faultProxy(user, () => false);
    expect(
      lastLine(await ok(user.adopt(['web', '-f', user.manifest(configMaps(8, 'z')), '--dry-run'], { env }))),
    ).to.include('adoptable=8');
    expect(requests.filter(listsObjects)).to.have.length(1);
  });

  it('does not read a CRD again for each of its resources that fails the preflight', async () => {
    const user = await scenario({ helm: 4 });
    const group = `${user.namespace}.test`;
    const widgets = (spec) => ['a', 'b', 'c'].map((name) => widget(name, spec, group));
    await installCrd(user, crd(group));
    await user.apply(widgets({ size: 1 }));
    const { env, requests } = await faultProxy(user, () => false);
    const file = user.manifest([crd(group), ...widgets({ size: -1 })]);
    expect(lastLine(await exits(3, user.adopt(['web', '-f', file, '--no-guard'], { env })))).to.include('blocked=3');
    const whole = requests.filter(({ phase, headers }) => phase === 'read' && headers.accept === 'application/json');
    expect(whole.filter(({ url }) => url.includes('customresourcedefinitions'))).to.have.length(2);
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
    expect(requests.filter(listsObjects)).to.eql([]);
    expect(most).to.equal(2);
  });
});

describe('reading large CRDs', () => {
  const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
  const version = (gitVersion) => (exchange) => exchange.url === '/version' && exchange.status(200, {}, { gitVersion });
  const recent = version('v1.31.2-eks-7f9249a');
  const onList = (answer) => (exchange) => recent(exchange) || (listsObjects(exchange) && answer(exchange));

  /** One CRD of this release, one that another release takes just before the run, and one that does not exist. */
  async function classify(intercept, padding = 1_500_000) {
    const user = await scenario();
    const definitions = ['ours', 'theirs', 'absent'].map((name) => crd(`${name}.${user.namespace}.test`));
    const file = user.manifest(definitions.map((definition) => `${toYaml(definition)}# ${'x'.repeat(padding)}\n`));
    const { env, requests } = await faultProxy(user, intercept);
    for (const { metadata, ...rest } of definitions.slice(0, 2)) {
      await user.cluster.request('POST', CRDS, {
        ...rest,
        metadata: { ...metadata, ...helmMarks('web', user.namespace) },
      });
    }
    const taken = { metadata: helmMarks('other', user.namespace) };
    await user.cluster.request(
      'PATCH',
      `${CRDS}/${definitions[1].metadata.name}`,
      taken,
      'application/merge-patch+json',
    );

    const audit = user.audit();
    const { report } = await exits(3, user.report(['web', '-f', file, '--no-guard'], { env }));
    expect(report.objects.map(({ state }) => state)).to.eql(['owned', 'conflict', 'absent']);
    expect(audit.writes()).to.eql([]);
    // With this parameter the server may answer from a cache that lags.
    expect(requests.filter(({ url }) => url.includes('resourceVersion'))).to.eql([]);
    const phases = requests.filter(({ url }) => url.startsWith(CRDS)).map(({ phase }) => phase);
    // The trial of the remedy for the other release's CRD comes last.
    expect(phases.slice(-2)).to.eql(['read', 'preflight']);
    return phases.slice(0, -2);
  }

  it('takes one list from a server that answers it from memory', async () => {
    expect(await classify(recent)).to.eql(['list']);
  });

  const singly = ['read', 'read', 'read'];
  const firstPage = { kind: 'PartialObjectMetadataList', items: [], metadata: { continue: 'more' } };
  for (const [when, intercept, phases, padding] of [
    ['they are small', recent, singly, 0],
    ['the server is older', version('v1.30.9'), singly],
    ['its version is unknown', (exchange) => exchange.url === '/version' && exchange.html(502), singly],
    ['listing is forbidden', onList(({ status }) => status(403)), ['list', ...singly]],
    ['they are not on the first page', onList(({ status }) => status(200, {}, firstPage)), ['list', ...singly]],
  ]) {
    it(`reads them singly when ${when}`, async () => {
      expect(await classify(intercept, padding)).to.eql(phases);
    });
  }
});

describe('beside large unrelated Secrets', () => {
  it('diff and capture fetch none of them', async () => {
    const user = await scenario({ helm: 4 });
    const objects = Array.from({ length: 12 }, (_, index) => secret(`db-${index}`));
    await user.apply(objects);
    const large = { metadata: { name: 'a-large-one' }, stringData: { bulk: 'x'.repeat(900_000) } };
    const { status } = await user.cluster.request('POST', `/api/v1/namespaces/${user.namespace}/secrets`, large);
    expect(status).to.equal(201);
    const chart = user.chart(objects);
    for (const [command, ...flags] of [['diff'], ['capture', '--to', 'before.json']]) {
      let bytes = 0;
      const { env } = await faultProxy(user, async ({ method, url, headers, upstream }) => {
        delete headers['accept-encoding'];
        if (method !== 'GET' || !url.includes('/secrets')) return;
        const { body } = await upstream();
        bytes += body.length;
      });
      await ok(user.adopt([command, 'web', chart, ...flags], { env }));
      expect(bytes, command).to.be.within(1000, 100_000);
    }
  });
});
