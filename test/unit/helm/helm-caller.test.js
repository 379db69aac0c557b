import { execFileSync } from 'node:child_process';
import { expect } from 'chai';
import { parseHelmArguments } from '../../../src/helm/arguments.js';
import { findCaller, fromPs } from '../../../src/helm/caller.js';
import { decideIntent } from '../../../src/helm/intent.js';
import { helm4AbortDocument } from '../../../src/helm/plugins.ts';

const intent = (line, explicit = {}, major = 3) =>
  decideIntent({ pid: 1, major, args: parseHelmArguments(line.split(' ')) }, explicit, {}, () => ({
    namespace: 'default',
    context: 'current',
  }));

describe("reading Helm's command line", () => {
  const table = [
    ['upgrade web ./chart', 'write', undefined],
    ['-n shop upgrade web ./chart', 'write', 'shop'],
    ['upgrade -inshop web ./chart', 'write', 'shop'],
    ['upgrade -in shop web ./chart', 'write', 'shop'],
    ['upgrade -n=first --namespace shop web ./chart', 'write', 'shop'],
    ['upgrade --set --dry-run -f -n web ./chart', 'write', undefined],
    ['upgrade --wait web ./chart -v 6', 'write', undefined],
    ['upgrade --server-side true web ./chart', 'write', undefined],
    ['install --server-side web ./chart', 'write', undefined],
    ['install -- web ./chart', 'write', undefined],
    ['upgrade web ./chart --dry-run --dry-run=false', 'write', undefined],
    ['upgrade --dry-run web ./chart', 'dry-run', undefined],
    ['upgrade web ./chart --dry-run=something-new', 'dry-run', undefined],
    ['template web ./chart --validate', 'dry-run', undefined],
    ['template web ./chart --dry-run=none', 'offline', undefined],
  ];
  for (const [line, mode, namespace] of table) {
    it(`${line}: ${mode}`, () => {
      const found = intent(line);
      expect([found.mode, found.release, found.connection.namespace]).to.eql([mode, 'web', namespace]);
    });
  }

  for (const line of [
    'upgrade web ./chart --new-flag',
    'upgrade web ./chart --description two words',
    'install ./chart -g',
    'frobnicate web ./chart',
  ]) {
    it(`${line}: asks to be told`, () => {
      expect(() => intent(line)).to.throw('nothing was changed');
      expect(intent(line, { release: 'web', namespace: 'default', write: true }).mode).to.equal('write');
    });
  }

  it("needs no cluster for Helm 4's client-side dry run of an install", () => {
    expect(intent('install web ./chart --dry-run=client', {}, 4).mode).to.equal('offline');
  });

  it('takes the current context as agreeing, and never shows a token that does not', () => {
    expect(intent('upgrade web ./chart', { context: 'current' }).mode).to.equal('write');
    expect(() => intent('upgrade web ./chart --kube-token=helms', { token: 'ours' })).to.throw(
      /^(?!.*(?:helms|ours)).*contradicts/,
    );
  });
});

describe('finding the calling Helm', () => {
  const helm = ['upgrade', 'web', './chart', '--post-renderer', 'kubectl-adopt'];
  const find = (names, env = {}) =>
    findCaller(0, env, (pid) => names[pid] && { parent: pid + 1, argv: [names[pid], ...helm], names: [names[pid]] });

  it('looks through shells, and through nothing else', () => {
    expect(find(['sh', 'bash', 'helm-v3.14']).pid).to.equal(2);
    for (const other of ['node', 'helmfile', 'terraform-provider-helm'])
      expect(find([other, 'helm'])).to.equal(undefined);
  });

  it('knows Helm 4 by the plugin name that it sets', () => {
    expect(
      [{}, { HELM_PLUGIN_NAME: 'secrets' }, { HELM_PLUGIN_NAME: 'kubectl-adopt' }].map(
        (env) => find(['helm'], env).major,
      ),
    ).to.eql([3, 3, 4]);
  });

  it("reads ps, also when Helm's path has a space", () => {
    const fields = { 'comm=': '/My Tools/helm', 'args=': '/My Tools/helm upgrade web ./chart', 'ppid=': ' 7' };
    expect(fromPs(1, (_, args) => `${fields[args[2]]}\n`)).to.eql({
      parent: 7,
      argv: ['/My Tools/helm', 'upgrade', 'web', './chart'],
      names: ['helm'],
    });
    expect(fromPs(process.pid, execFileSync).parent).to.equal(process.ppid);
  });

  it('keeps any message inside the one scalar that Helm cannot decode', () => {
    expect(helm4AbortDocument('a "b"\n---\nkind: Secret').trimEnd().split('\n')).to.have.length(1);
  });
});
