import { expect } from 'chai';
import { differences } from '../../../src/objects/compare/compare.js';
import { merge } from '../../../src/objects/compare/merge.js';
import { mergePatch } from '../../../src/objects/compare/merge-patch.js';
import { formatPath } from '../../../src/objects/compare/path.js';
import { SCHEMA } from '../../support/schema.js';

const changed = (before, after) => differences(before, after, SCHEMA).map(({ path }) => formatPath(path));
const pod = (container) => ({ spec: { containers: [{ name: 'app', ...container }] } });
const env = (...names) => names.map((name) => ({ name, value: name }));

describe('comparing objects', () => {
  it('takes two spellings of a quantity as equal, in quantity fields only', () => {
    const requests = (cpu, memory) => pod({ resources: { requests: { cpu, memory } } });
    expect(changed(requests('1', '1Gi'), requests('1000m', '1024Mi'))).to.eql([]);
    expect(changed(requests('100m', '1e3'), requests(0.1, '1k'))).to.eql([]);
    expect(changed(requests('1', '1G'), requests('1', '1Gi'))).to.eql([
      'spec.containers[name=app].resources.requests.memory',
    ]);
    expect(changed({ spec: { limits: { cpu: '1' } } }, { spec: { limits: { cpu: '1000m' } } })).to.eql([
      'spec.limits.cpu',
    ]);
  });

  it('matches list items by name, and sees a change of order', () => {
    expect(changed(pod({ env: env('A', 'B') }), pod({ env: env('B') }))).to.eql([
      'spec.containers[name=app].env[name=A]',
    ]);
    expect(changed(pod({ env: env('A', 'B') }), pod({ env: env('B', 'A') }))).to.eql(['spec.containers[name=app].env']);
  });

  it('treats keys such as "constructor" as data', () => {
    expect(changed({ data: {} }, { data: { constructor: 'x' } })).to.eql(['data.constructor']);
  });
});

describe('merging', () => {
  const [live, previous, desired] = [env('LIVE', 'DROPPED', 'KEPT'), env('DROPPED', 'KEPT'), env('KEPT', 'NEW')].map(
    (list) => pod({ env: list }),
  );
  const by = (strategy) => ({ schema: SCHEMA, strategy });

  it('keeps live-only items, and removes what the chart dropped', () => {
    for (const strategy of ['strategic', 'apply'])
      expect(merge(live, desired, previous, by(strategy))).to.eql(pod({ env: env('LIVE', 'KEPT', 'NEW') }));
  });

  it("replaces a custom resource's lists whole", () => {
    expect(merge(live, desired, undefined, by('json'))).to.eql(desired);
  });

  it('joins selectors client-side, and replaces them server-side', () => {
    const [old, next] = [{ app: 'web' }, { tier: 'web' }].map((selector) => ({ spec: { selector } }));
    expect(merge(old, next, undefined, by('strategic')).spec.selector).to.eql({ app: 'web', tier: 'web' });
    expect(merge(old, next, undefined, by('apply'))).to.eql(next);
  });

  it("clears a volume's former source client-side only", () => {
    const [old, next] = [{ emptyDir: {} }, { secret: { secretName: 's' } }].map((source) => ({
      spec: { volumes: [{ name: 'v', ...source }] },
    }));
    expect(merge(old, next, undefined, by('strategic'))).to.eql(next);
    expect(merge(old, next, undefined, by('apply')).spec.volumes[0]).to.have.keys('name', 'emptyDir', 'secret');
  });

  it('writes a difference as a merge patch', () => {
    expect(mergePatch({ a: 1, b: { c: 1, d: [1] }, e: 1 }, { a: 1, b: { c: 1, d: [2] } })).to.eql({
      b: { d: [2] },
      e: null,
    });
  });
});
