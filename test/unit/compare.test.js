import { expect } from 'chai';
import { clientPatch } from '../../src/compare/client-patch.js';
import { differences } from '../../src/compare/compare.js';
import { overlay } from '../../src/compare/overlay.js';
import { formatPath } from '../../src/compare/path.js';

const changed = (before, after) => differences(before, after).map(({ path }) => formatPath(path));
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
    expect(changed({ data: { 'a.limits.cpu': '1' } }, { data: { 'a.limits.cpu': '1000m' } })).to.eql([
      'data["a.limits.cpu"]',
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

describe('predicting an apply', () => {
  const [live, previous, desired] = [env('LIVE', 'DROPPED', 'KEPT'), env('DROPPED', 'KEPT'), env('KEPT', 'NEW')].map(
    (list) => pod({ env: list }),
  );

  it('keeps live-only items, and removes what the chart dropped', () => {
    expect(overlay(live, desired, previous, true)).to.eql(pod({ env: env('LIVE', 'KEPT', 'NEW') }));
    expect(clientPatch(live, desired, previous, true).spec.containers[0].env).to.eql([
      ...env('NEW'),
      { name: 'DROPPED', $patch: 'delete' },
    ]);
  });

  it("replaces a custom resource's lists whole", () => {
    expect(overlay(live, desired, undefined, false)).to.eql(desired);
    expect(clientPatch(live, desired, {}, false)).to.eql(desired);
  });
});
