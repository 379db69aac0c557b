import { expect } from 'chai';
import fc from 'fast-check';
import { fitToWidth } from '../../../src/cli/fit.ts';
import { diffBody } from '../../../src/report/changes-text.ts';
import { columns } from '../../../src/util/text.ts';

const fitted = (text, width) => fitToWidth(text, width).flat();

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
      const lines = fitted(columns(rows).join('\n'), width);
      expect(Math.max(...lines.map(({ length }) => length))).to.be.at.most(width);
      expect(letters(lines)).to.equal(letters(rows.flat()));
    };
    fc.assert(fc.property(table, fc.integer({ min: 30, max: 200 }), holds), { seed: 1, numRuns: 150 });
  });

  it('wraps the last column beside the others, or under them where that has no room', () => {
    const text = columns([['ok', 'Deployment/shop/web', 'adopted by admin; pods: 2 kept, 0 replaced, 2 ready']]).join();
    expect(fitted(text, 64)).to.eql([
      'ok  Deployment/shop/web  adopted by admin; pods: 2 kept, 0',
      '                         replaced, 2 ready',
    ]);
    expect(fitted(text, 56)).to.eql([
      'ok  Deployment/shop/web',
      '    adopted by admin; pods: 2 kept, 0 replaced, 2 ready',
    ]);
  });

  it('keeps a command whole, and on a line of its own', () => {
    const command = `kubectl patch helmrelease web -n shop --type merge -p '{"spec":  {"suspend":true}}'`;
    expect(fitted(`  ${command}`, 30)).to.eql([`  ${command}`]);
    expect(fitted(`It is active. To suspend it, run: ${command} [manager-active]`, 40)).to.eql([
      'It is active. To suspend it, run:',
      `  ${command}`,
      '  [manager-active]',
    ]);
  });
});

describe('a changed list item', () => {
  const linesOf = (brevity, ...changes) =>
    diffBody([{ kind: 'Pod', name: 'web', namespace: 'shop', state: 'owned', action: 'update', changes }], [], brevity)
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
