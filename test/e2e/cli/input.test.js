import { expect } from 'chai';
import { LIMITS } from '../../../src/objects/manifests/limits.js';
import { readObjects } from '../../../src/objects/manifests/objects.js';
import { toJson } from '../../../src/util/json.js';
import { afterClean, BAD, CLEAN, FORMS, OBJECTS, PASSWORD } from '../../fixtures/input-forms.js';
import { exits, ok } from '../../support/exec.js';
import { lastLine, scenario } from '../../support/scenario.js';

describe('input as people bring it', () => {
  let user;
  beforeEach(async () => {
    user = await scenario();
    await user.apply(OBJECTS);
  });

  async function adoptsAll(args, options) {
    const audit = user.audit();
    const result = await ok(user.adopt(['shop', ...args], options));
    expect(lastLine(result)).to.equal('adopted=3 owned=0 absent=0 conflict=0 blocked=0 skipped=0');
    expect(audit.stamps()).to.have.length(3);
    const owners = (await user.live(OBJECTS)).map(({ metadata }) => metadata.annotations['meta.helm.sh/release-name']);
    expect(owners).to.deep.equal(['shop', 'shop', 'shop']);
  }

  it('reads every form as the same objects, from a folder with spaces', async () => {
    for (const [at, input] of Object.values(FORMS).entries()) user.write(`my manifests/form ${at}.yaml`, input);
    await adoptsAll(['-f', 'my manifests']);
  });

  it('reads UTF-16 on stdin', () => adoptsAll([], { input: FORMS['UTF-16 from PowerShell'] }));

  it('reads null annotations, and stamps an object rendered twice once', () =>
    adoptsAll([], { input: `${CLEAN}  annotations:\n---\n${CLEAN}  annotations: null\n` }));

  for (const format of ['yaml', 'json']) {
    it(`reads an export of kubectl get -o ${format}`, async () => {
      const args = ['get', '-f', '-', '-o', format, '--show-managed-fields'];
      await adoptsAll([], { input: (await ok(user.kubectl(args, { input: CLEAN }))).stdout });
    });
  }
});

describe("values, against kubectl's reader", () => {
  const anchors = 'b: &b {x: 1, z: 2}\nc: &c {x: 3, q: 4}\n';
  const cases = {
    numbers: 'v: [0644, 0o644, 0x1F, -0b11, 089, 1_000, +1, 1e3, 1., .5, ._5, 1e999, 0x, 0o8, _1]',
    'booleans and nulls': 'v: [yes, on, y, n, No, OFF, yEs, ~, Null, nULL, =]',
    'times and dates': 'v: [12:30, 2024-01-02, 2024-01-02T03:04:05Z]',
    'big integers': 'v: [9007199254740993, 9223372036854775807, 18446744073709551615, 0xFFFFFFFFFFFFFFFFFF]',
    merges: `${anchors}v:\n- {x: 0, <<: *b}\n- {<<: *b, x: 0}\n- <<: [*b, *c]\n- <<: *b\n  z: 9\n  <<: *c\n- x: 0\n  <<: *b\n  z:\n  w: [<<]`,
    'duplicate keys': 'v: {a: {x: 1}, a: {z: 2}}',
    'keys that are not strings': 'v: {yes: 1, 0644: 2, 1.50: 3}',
    'keys that are floats': 'v: {100000000.0: 1, 1e6: 2, 123456.0: 3, .00001: 4, 0.1234567891: 5, -2.5e+30: 6}',
    'Unicode line breaks': [
      'v:',
      ...['\u0085', '\u2028', '\u2029'].flatMap((br) => [
        `- "a ${br}  b\\L c${br}\n  d\n  ${br} e\n  f"`,
        `- &x 'it''s${br}  b${br}'`,
        `- a${br}  b # note${br}- [a${br}  b]`,
        `- |\n  a${br}   b\n${br}  c${br}- |-\n  a${br}- |+\n${br}  a${br}\n${br}- end`,
        `- >\n  a${br}  b\n  c\n${br}  d${br}\n  e${br}   f\n  g`,
      ]),
    ].join('\n'),
    'under-indented strings and sequences': 'v:\n  a: "x\nz"\n  b: \'x\nkind: z\'\n  c: [x,\nz]\n  d: [\n  x\n  ]',
    tags: 'v: [!!str 1, !!int "1", !!binary aGk=, !other 1]',
    'escaped apostrophes': String.raw`v: ["it\'s \\'so\'", a\'b]`,
  };
  /** Long integers become text, since JSON.parse would round them. */
  const exactly = (json) => JSON.parse(json.replace(/(?<=[\s,[])\d{16,}/g, '"$&"')).v;

  for (const [name, body] of Object.entries(cases)) {
    it(`agrees on ${name}`, async () => {
      const user = await scenario();
      const text = `apiVersion: example.test/v1\nkind: Thing\nmetadata:\n  name: a\n${body}\n`;
      const { stdout } = await ok(user.kubectl(['label', '--local', '-f', '-', 'a=b', '-o', 'json'], { input: text }));
      const [object] = readObjects({ file: 'in.yaml', text }, { trusted: false });
      expect(exactly(toJson(object.content()))).to.deep.equal(exactly(stdout));
    });
  }
});

describe('bad input', () => {
  let user;
  before(async () => {
    user = await scenario();
    await user.apply(OBJECTS);
  });

  async function refused(args, options) {
    const audit = user.audit();
    const { output, stderr } = await exits(2, user.adopt(args, options));
    expect(audit.writes()).to.deep.equal([]);
    expect(output).not.to.include(PASSWORD);
    return stderr;
  }

  for (const fault of [
    'bad indentation',
    'a password that looks like an alias',
    'no kind',
    'no name',
    'a template value',
    'deep nesting',
    'an alias bomb',
  ]) {
    it(`stops at ${fault}, though good objects come first`, async () => {
      const { text, place } = afterClean(BAD[fault]);
      user.write('bad.yaml', text);
      expect(await refused(['shop', '-f', 'bad.yaml']))
        .to.include(`bad.yaml, ${place}`)
        .and.include(BAD[fault][2]);
    });
  }

  it('stops at an invalid release name', async () => {
    expect(await refused(['Shop_1'], { input: CLEAN })).to.include('release name');
  });

  it('does not take empty input for success', async () => {
    for (const input of ['', '---\n# nothing\n']) {
      expect(await refused(['shop'], { input })).to.include('the input is empty');
    }
    expect(await refused(['shop', '-f', user.write('empty.yaml', '')])).to.include('the input is empty');
  });

  it('refuses input past the size limit', async () => {
    const input = Buffer.alloc(LIMITS.inputBytes + 1, '#');
    expect(await refused(['shop'], { input })).to.include('larger than the limit of 64 MiB');
  });

  it('refuses a huge flow sequence within a small heap', async () => {
    const input = `${CLEAN}huge: [${'{},'.repeat(LIMITS.inputBytes / 3 - 1000)}]\n`;
    const env = { NODE_OPTIONS: '--max-old-space-size=200' };
    expect(await refused(['shop'], { input, env })).to.include('stdin, line 19: more than 5,000,000');
  });
});
