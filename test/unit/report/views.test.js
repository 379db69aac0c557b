import { expect } from 'chai';
import { finding } from '../../../src/adopt/checks/findings.ts';
import { remediesFor } from '../../../src/adopt/checks/remedies.js';
import { secretOverwrite } from '../../../src/adopt/checks/secret-overwrite.ts';
import { wordingFor } from '../../../src/helm/wording.js';
import { asPlain } from '../../../src/report/plain.ts';
import { reviewPage } from '../../../src/report/review.ts';
import { summaryLine, tableView, warningLines } from '../../../src/report/text.ts';

const object = (name, state, more) => ({
  kind: 'Secret',
  namespace: 'shop',
  name,
  state,
  reason: 'why',
  warnings: [],
  findings: [],
  ...more,
});
const many = (amount, state, more) => Array.from({ length: amount }, (_, index) => object(`s${index}`, state, more));
const report = (objects, summary = { adopted: 1, adoptable: 0 }) => ({
  release: { name: 'web', namespace: 'shop' },
  summary,
  objects,
});

describe('the table', () => {
  const long = report([
    ...many(30, 'owned'),
    object('new', 'adopted'),
    object('odd', 'owned', { findings: [{ code: 'kept', severity: 'warn', message: 'look' }] }),
  ]);
  const rows = (brevity) =>
    asPlain(tableView(long, brevity))
      .split('\n')
      .filter((line) => /^(?:owned|adopted) /.test(line));

  it('is whole in a pipe, folds what needs nothing on a terminal, and keeps only what needs attention when quiet', () => {
    expect(rows('whole')).to.have.length(32);
    expect(rows('folded').map((row) => row.split(/ {2,}/)[1])).to.eql([
      '30 objects',
      'Secret/shop/new',
      'Secret/shop/odd',
    ]);
    expect(rows('quiet')).to.have.length(1);
  });

  it('ends with the written state, the pending one, or both after a run that stopped', () => {
    const line = (adopted, adoptable, more) =>
      summaryLine({ ...report([], { adopted, adoptable, owned: 0 }), ...more });
    expect([line(2, 0), line(0, 2, { dryRun: true }), line(1, 1, { error: 'x' })]).to.eql([
      'adopted=2 owned=0',
      'adoptable=2 owned=0',
      'adopted=1 adoptable=1 owned=0',
    ]);
  });

  for (const [summary, line, verdict] of [
    [{ owned: 4, adoptable: 2, adopted: 0 }, 'adoptable=2 owned=4', 'Ready (2 to adopt)'],
    [{ unchanged: 1, lockable: 2, locked: 0 }, 'lockable=2 unchanged=1', 'Ready (2 lockable)'],
    [{ locked: 3, unlocked: 0 }, 'locked=3', 'Ready (3 locked)'],
    [{ guarded: 0, unguarded: 0, absent: 1 }, 'guarded=0 absent=1', 'No changes'],
  ])
    it(`finds what a dry run would write in ${JSON.stringify(summary)}, whatever the order`, () => {
      const dryRun = { ...report([], summary), dryRun: true };
      expect([summaryLine(dryRun), reviewPage(dryRun, 'html')[0].text]).to.eql([line, verdict]);
    });

  it('says a warning once for all the objects that share it', () => {
    const lines = warningLines(many(7, 'owned', { findings: [{ code: 'delete', severity: 'warn', message: 'goes' }] }));
    expect(lines).to.have.length(1);
    expect(lines[0]).to.match(/s4 and 2 more: goes \[delete\]$/);
  });
});

describe('a remedy', () => {
  const refused = (amount) =>
    many(amount, 'blocked', { reason: {}, findings: [finding(secretOverwrite, { replaced: ['a'], removed: [] })] });
  const remedy = (amount, inHelm) =>
    remediesFor(refused(amount), wordingFor({ context: { program: 'kubectl adopt' }, options: {} }, inHelm))[0];

  it("names each object, in the form that this run's command line takes", () => {
    expect(remedy(1)).to.match(/^ {2}--allow secret-overwrite=Secret\/shop\/s0$/m);
    expect(remedy(1, true)).to.match(/^ {2}--post-renderer-args=--allow=secret-overwrite=Secret\/shop\/s0$/m);
    expect(remedy(11).match(/--allow secret-overwrite=Secret/g)).to.have.length(11);
  });
});
