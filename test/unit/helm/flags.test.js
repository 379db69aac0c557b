import { execFileSync, spawnSync } from 'node:child_process';
import { expect } from 'chai';
import { chartFlags, helmWords, upgradeFlags } from '../../../src/cli/flags.js';
import { parseHelmArguments } from '../../../src/helm/arguments.js';
import { flagsOfVerb, flagsWith, HELM_FLAGS } from '../../../src/helm/flags.js';
import { asFirstUpgrade, asRepeat, asReplacingInstall, withoutRollback } from '../../../src/helm/verbs.js';
import { tool } from '../../support/tools.js';

const HELMS = ['helm3', 'helm4'];
const LINE = /^ {2}(?:-(?<letter>\w),| {3}) --(?<name>[\w-]+)(?: (?<type>\w+)(?<optional>\[=)?)?/gm;

/** The flags in `helm COMMAND --help`, each as the table would have it. */
function helpOf(helm, ...command) {
  const text = execFileSync(tool(helm), [...command, '--help'], { encoding: 'utf8' });
  return [...text.slice(text.indexOf('\nFlags:')).matchAll(LINE)].map(
    ({ groups: { name, letter, type, optional } }) => {
      const repeats = /^strings$|Array$|Slice$|ToString$/.test(type);
      return { name, letter, takes: !type || optional ? undefined : repeats ? 'list' : 'text' };
    },
  );
}

describe("the table of Helm's flags", () => {
  for (const verb of ['install', 'upgrade', 'rollback', 'template']) {
    it(`agrees with helm ${verb} --help`, () => {
      const shown = HELMS.flatMap((helm) => helpOf(helm, verb));
      expect(shown).to.have.length.above(40);
      for (const { name, letter, takes } of shown) {
        expect(flagsOfVerb(verb)).to.include(name);
        expect(HELM_FLAGS.get(name).letter, name).to.equal(letter);
        expect(HELM_FLAGS.get(name).takes === 'list', name).to.equal(takes === 'list');
        const { positionals } = parseHelmArguments([verb, `--${name}`, 'next']);
        expect(positionals, name).to.eql(takes ? [verb] : [verb, 'next']);
      }
      // A deprecated flag is hidden, but still taken.
      for (const name of flagsOfVerb(verb).filter((one) => !shown.some((flag) => flag.name === one))) {
        const isTaken = (helm) => spawnSync(tool(helm), [verb, `--${name}=true`, '--help']).status === 0;
        expect(HELMS.some(isTaken), name).to.equal(true);
      }
    });
  }

  for (const [role, ...command] of [
    ['locates', 'show', 'chart'],
    ['dependencies', 'package'],
  ]) {
    it(`gives helm ${command.join(' ')} only flags that it takes`, () => {
      for (const helm of HELMS)
        expect(helpOf(helm, ...command).map(({ name }) => name)).to.include.members(flagsWith(role));
    });
  }

  it('hands a rollback only flags that it takes', () => {
    expect(flagsOfVerb('rollback')).to.include.members(flagsWith('inherited'));
  });
});

describe('a deploy in another form', () => {
  const repeat = (args) => asRepeat(args, false, true);
  for (const [change, given, expected] of [
    [asReplacingInstall, 'upgrade -i --history-max=1 --reuse-values --wait', 'install --wait --replace'],
    [asReplacingInstall, 'upgrade --server-side=auto --validate', 'install --validate --replace'],
    [asFirstUpgrade, 'install --replace --server-side --set=a=1', 'upgrade --server-side=true --set=a=1'],
    [asFirstUpgrade, 'upgrade -i --reuse-values --reset-values', 'upgrade --reset-values'],
    [withoutRollback, 'upgrade --atomic --rollback-on-failure', 'upgrade --wait'],
    [
      repeat,
      'install --repo=r --wait -fv --enable-dns',
      'upgrade --install --repo=r --values=v --enable-dns --reset-values',
    ],
    [repeat, 'upgrade --reuse-values --force', 'upgrade --install --reuse-values'],
  ]) {
    it(`${change.name}: ${given}`, () => {
      expect(change(parseHelmArguments(given.split(' '))).toArgv()).to.eql([...expected.split(' '), '--']);
    });
  }
});

describe("Helm's flags among a command's own", () => {
  it("are handed on under Helm's names", () => {
    const flags = { set: ['a=1', 'b=2'], 'chart-insecure-skip-tls-verify': true, timeout: '1m', namespace: 'shop' };
    expect(helmWords(upgradeFlags, flags)).to.eql([
      '--set=a=1',
      '--set=b=2',
      '--insecure-skip-tls-verify',
      '--timeout=1m',
    ]);
  });

  it('are not told by their heading in the help', () => {
    const definitions = { repo: { ...chartFlags.repo, helpGroup: 'OTHER' }, timeout: { helpGroup: 'HELM' } };
    expect(helmWords(definitions, { repo: 'r', timeout: '1m' })).to.eql(['--repo=r']);
  });
});
