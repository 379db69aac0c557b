import { inspect } from 'node:util';
import { expect } from 'chai';
import { Secrecy } from '../../../src/objects/secrets/secrecy.ts';
import { item, list, message, section, table } from '../../../src/report/blocks.ts';
import { hideInFailure, hideInReport } from '../../../src/report/hide.ts';
import { asHtml } from '../../../src/report/html.ts';
import { asMarkdown } from '../../../src/report/markdown.ts';
import { asPlain } from '../../../src/report/plain.ts';
import { listReasons, refusalWith } from '../../../src/report/refusal.ts';

const VERDICT = { type: 'verdict', tone: 'good', text: 'Ready', subject: 'web' };
const bodyOf = (...blocks) => /<main>(.*)<\/main>/s.exec(asHtml([VERDICT, ...blocks]))[1].replaceAll('\n', '');
const changes = (text) => ({
  type: 'changes',
  head: ['State', 'Object', 'Reason'],
  rows: [
    {
      cells: ['owned', text, text],
      actions: ['update'],
      changes: [{ path: text, live: 1, rendered: text }],
      liveOnly: [],
      diff: item('update', text, [item('~', text)], 4),
    },
  ],
});

/** Each kind of block with this text in it. */
const blocksWith = (text) => ({
  line: text,
  message: message(text),
  command: { type: 'command', purpose: text, command: text },
  commands: { type: 'command', purpose: text, command: [text, text] },
  table: table(['State', 'Why'], [['ok', text]], { hasStates: true }),
  list: list([text, item('+', text, [text])]),
  steps: { type: 'steps', items: [item('', text, [text])] },
  section: section(text, [text]),
  folded: section(text, [text], { fold: 'closed', counts: [['helm', 2]] }),
  changes: changes(text),
});

describe('the renderers', () => {
  const EXPECTED = {
    line: ['a', 'a', '<div>a</div>'],
    message: ['a', '```\na\n```', '<pre>a</pre>'],
    command: ['a: a', 'a:\n\n```sh\na\n```', '<div>a:<pre>a</pre></div>'],
    commands: ['a:\n  a\n  a', 'a:\n\n```sh\na\na\n```', '<pre>aa</pre>'],
    table: [
      'STATE  WHY\nok     a',
      '| State | Why |\n| --- | --- |\n| ok | a |',
      '<td><span class="badge good">ok</span></td><td>a</td>',
    ],
    list: ['a\n+ a\n  a', '- a\n- **+** a\n\n  a', '<li><span class="badge good">+</span> a<div>a</div></li></ul>'],
    steps: ['1. a\n   a', '1. a\n\n   a', '<ol><li>a<div>a</div></li></ol>'],
    section: ['a:\n  a', '#### a\n\na', '<h2>a</h2><div>a</div>'],
    folded: [
      'a:\n  a',
      '<details>\n<summary>a</summary>\n\na\n\n</details>',
      '<details class="group"><summary><b>a</b> <span class="badge good">2 helm</span></summary>',
    ],
    changes: [
      'update a\n    ~ a',
      '| State | Object | Reason |\n| --- | --- | --- |\n| owned | a | a |\n\n' +
        '<details>\n<summary>Field changes</summary>\n\n```diff\nupdate a\n~   a\n```\n\n</details>',
      '<td data-label="Live"><del><code>1</code></del></td><td data-label="After"><ins><code>&quot;a&quot;</code></ins></td>',
    ],
  };
  const HOSTILE = 'x | <b>\n# @team ``` y';

  for (const [name, [plain, markdown, html]] of Object.entries(EXPECTED)) {
    it(`show a ${name} block in each format`, () => {
      const block = blocksWith('a')[name];
      expect([asPlain([block]), asMarkdown([block])]).to.eql([plain, markdown]);
      expect(bodyOf(block)).to.include(html);
    });

    it(`keep someone else's text in a ${name} block as text`, () => {
      const block = blocksWith(HOSTILE)[name];
      expect(bodyOf(block).replace(/<summary><b>/, '')).not.to.include('<b>');
      expect(asMarkdown([block]).replace(/^````\w*\n.*?\n````$/gms, '')).not.to.match(/x \| |<b>|@team|^# |```/m);
      if (name !== 'message') expect(asPlain([block])).not.to.match(/^# /m);
    });
  }

  it('leave out what is empty', () => {
    const empty = [message(''), table(['A'], []), list([false]), section('Title', [list([])])];
    expect([asPlain(empty), asMarkdown(empty), bodyOf(...empty)]).to.eql(['', '', '']);
  });

  it('cut a long table of objects in Markdown, and no other table', () => {
    const rows = Array.from({ length: 300 }, (_, index) => [`row${index}`]);
    const shown = (more) => asMarkdown([table(['A'], rows, more)]).match(/row\d+/g).length;
    expect([shown({ ofObjects: true }), shown()]).to.eql([80, 300]);
  });
});

describe('a refusal with a table', () => {
  const reasons = (amount, reason) =>
    listReasons(Array.from({ length: amount }, (_, index) => [`Pod/${index}`, reason]));

  it('has the plain text as its message, and names only some of many', () => {
    expect(refusalWith(['No.', reasons(2, 'why')], 'Wait.').message).to.equal('No.\n\n  Pod/0  why\n  Pod/1  why');
    expect(reasons(11, 'why').rows.slice(8)).to.eql([
      ['Pod/8', 'why'],
      ['and 2 more', 'likewise'],
    ]);
  });

  it('shows a password neither on a terminal nor to a caller of the library', () => {
    const refusal = refusalWith(['No.', reasons(1, 'has postgres://app:hunter2-secret@db/x')], 'Wait.');
    expect(asPlain(hideInReport(refusal.blocks, new Secrecy())))
      .to.include('postgres')
      .and.not.include('hunter2');
    expect(inspect(hideInFailure(refusal, new Secrecy()), { depth: 9 })).not.to.include('hunter2');
  });
});
