import { expect } from 'chai';
import fc from 'fast-check';
import { forTerminal } from '../../../src/cli/fit.ts';
import { item, list, message, table as tableOf } from '../../../src/report/blocks.ts';
import { diffBody } from '../../../src/report/changes-text.ts';
import { linesOf as plainLines } from '../../../src/report/plain.ts';

const fitted = (block, width, hasColor) => forTerminal([block], width, hasColor).split('\n');

describe('the layout for a terminal', () => {
  const word = fc.stringMatching(/^[a-g/.]{1,50}$/);
  const cell = fc.array(word, { minLength: 1, maxLength: 9 }).map((words) => words.join(' '));
  const table = fc
    .integer({ min: 1, max: 6 })
    .chain((length) =>
      fc.array(fc.array(cell, { minLength: length, maxLength: length }), { minLength: 1, maxLength: 5 }),
    );

  it('fits any table to the width, and loses no character', () => {
    const letters = (lines) => [...lines.join('').replaceAll(' ', '')].sort().join('');
    const holds = (rows, width) => {
      const lines = fitted(tableOf(undefined, rows), width);
      expect(Math.max(...lines.map(({ length }) => length))).to.be.at.most(width);
      expect(letters(lines)).to.equal(letters(rows.flat()));
    };
    fc.assert(fc.property(table, fc.integer({ min: 30, max: 200 }), holds), { seed: 1, numRuns: 150 });
  });

  it('wraps the last column beside the others, or under them where that has no room', () => {
    const rows = [['ok', 'Deployment/shop/web', 'adopted by admin; pods: 2 kept, 0 replaced, 2 ready']];
    expect(fitted(tableOf(undefined, rows), 66)).to.eql([
      '  ok  Deployment/shop/web  adopted by admin; pods: 2 kept, 0',
      '                           replaced, 2 ready',
    ]);
    expect(fitted(tableOf(undefined, rows), 58)).to.eql([
      '  ok  Deployment/shop/web',
      '      adopted by admin; pods: 2 kept, 0 replaced, 2 ready',
    ]);
  });

  const command = `kubectl patch helmrelease web -n shop --type merge -p '{"spec":  {"suspend":true}}'`;
  const unknown = 'velero backup create before-the-adoption --wait';
  for (const [what, block, lines] of [
    ['an indented line of a message whole', message(`Run:\n  ${unknown}`), ['Run:', `  ${unknown}`]],
    ['a short command beside its purpose', { type: 'command', purpose: 'See', command: 'ls' }, ['See: ls']],
    [
      'a long command under its purpose',
      { type: 'command', purpose: 'Run', command: unknown },
      ['Run:', `  ${unknown}`],
    ],
    [
      'a command that ends a finding whole',
      `It is active. To suspend it, run: ${command} [manager-active]`,
      ['It is active. To suspend it, run:', `  ${command}`, '  [manager-active]'],
    ],
    [
      'a command in backticks whole',
      'Fix the cause, or revert it with `kubectl adopt undo`.',
      ['Fix the cause, or revert it with', '  `kubectl adopt undo`.'],
    ],
    [
      'the text of an item beside its mark',
      item('~', 'spec.template.spec.image: "nginx:1.27" -> "nginx:1.28"'),
      ['~ spec.template.spec.image: "nginx:1.27"', '  -> "nginx:1.28"'],
    ],
    ['two spaces in a cell from parting it', tableOf(['A', 'B'], [['a  b', 'c']]), ['A     B', 'a  b  c']],
  ])
    it(`keeps ${what}`, () => expect(fitted(block, 40)).to.eql(lines));

  it('colours states and marks, and no word that only looks like one', () => {
    const rows = [['failed', 'x']];
    const blocks = [
      tableOf(undefined, rows, { hasStates: true }),
      tableOf(undefined, rows),
      item('+', 'a'),
      'helm ran',
    ];
    expect(fitted(list(blocks), 40, true)).to.eql([
      '  \x1b[31mfailed\x1b[0m  x',
      '  failed  x',
      '\x1b[32m+\x1b[0m a',
      'helm ran',
    ]);
  });

  it('lets no control character through', () => {
    const text = 'a\x1b[2J\u009b';
    const blocks = [
      text,
      message(`  ${text}`),
      tableOf(['A'], [[text]]),
      { type: 'command', purpose: text, command: text },
    ];
    for (const width of [10, 200]) expect(forTerminal(blocks, width)).not.to.match(/[^\P{Cc}\n]/u);
  });
});

describe('a changed list item', () => {
  const linesOf = (brevity, ...changes) =>
    plainLines(
      diffBody(
        [{ kind: 'Pod', name: 'web', namespace: 'shop', state: 'owned', action: 'update', changes }],
        [],
        brevity,
      ),
    )
      .slice(1)
      .map((line) => line.slice(4));
  const container = (name, containerPort) => ({ name, image: 'app:1', ports: [{ containerPort, protocol: 'TCP' }] });
  const renamed = [
    { path: 'containers[name=app]', live: container('app', 80) },
    { path: 'containers[name=main]', rendered: container('main', 8080) },
  ];
  const fields = [
    '~ containers[name=app].name: "app" -> "main"',
    '~ containers[name=app].ports[0].containerPort: 80 -> 8080',
  ];

  it('shows only the fields that differ when it is renamed', () => {
    expect(linesOf('folded', ...renamed)).to.eql(fields);
  });

  it('keeps its one line in a pipe, with the fields under that', () => {
    expect(linesOf('whole', ...renamed)).to.eql([
      `- containers[name=app]: ${JSON.stringify(renamed[0].live)}`,
      ...fields.map((line) => `    ${line}`),
      `+ containers[name=main]: ${JSON.stringify(renamed[1].rendered)}`,
    ]);
  });

  it('shows each field when it is new, and the one argument that a long list gains', () => {
    expect(linesOf('folded', renamed[1])).to.include.members([
      '+ containers[name=main].image: "app:1"',
      '+ containers[name=main].ports: [{"containerPort":8080,"protocol":"TCP"}]',
    ]);
    const args = Array.from({ length: 30 }, (_, index) => `--option-${index}`);
    expect(linesOf('folded', { path: 'args', live: args, rendered: [...args, '--new'] })).to.eql([
      '+ args[30]: "--new"',
    ]);
  });
});
