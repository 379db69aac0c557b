import { expect } from 'chai';
import fc from 'fast-check';
import { ok } from '../../support/exec.js';
import { configMap, crd, installCrd, secret, widget } from '../../support/objects.js';
import { HELMS, scenario, toYaml } from '../../support/scenario.js';

const SEED = Number(process.env.ADOPT_SEED ?? 20_241_225);
const DOCUMENTS = Number(process.env.ADOPT_DOCUMENTS ?? 40);
const GROUP = 'anything.test';

const line = fc.constantFrom(
  'a',
  'b c',
  '',
  '  indented',
  'key: value',
  '# text',
  'space ',
  '🙂',
  'a\tb',
  'x\u2028    y',
);
const block = fc
  .tuple(fc.constantFrom('|', '|-', '|+', '>', '>-', '>+', '|2', '>2-'), fc.array(line, { maxLength: 4 }), fc.boolean())
  .map(([header, lines, indented]) => {
    const first = indented && header.includes('2') ? '  first' : 'first';
    return [header, ...[first, ...lines].map((text) => text && `    ${text}`)].join('\n');
  });
const inline = fc.constantFrom(
  ...['0644', 'yes', '12:30', '1e3', '2024-01-02', '9007199254740993', "''", '"a\\nb"', '"\\u0085\\L"', '!!str 1'],
  ...['a\n    b\n\n    c', "'a\n\n    b'", '"a\u0085    b"', '"a \u2029 b"', '[a, 1:2, no]', '{a: [{b: }]}'],
  ...['{100000000.0: a, 1.50: b}', '{<<: {a: 1}, b: 2}'],
);
const METADATA = [
  '',
  '  annotations:\n',
  '  annotations: &shared\n    team: shop\n',
  '  labels: &shared\n    team: shop\n  annotations: *shared\n',
  '  annotations:\n    note: |\n      text\n',
];
const generated = fc
  .record({
    metadata: fc.constantFrom(...METADATA),
    values: fc.array(fc.oneof({ arbitrary: block, weight: 2 }, inline), { minLength: 1, maxLength: 3 }),
    // Whether the document ends its template, and how.
    end: fc.constantFrom('\n---\n', '\n\n---\n', '\n', ''),
  })
  // The one known difference, which docs/input.md names: it reaches us as the `|` that ends most ConfigMaps.
  .filter(({ values, end }) => !(values.at(-1).startsWith('|+') && !end.includes('---')));

/** Templates of one or more custom resources, which may hold any value. */
function templates() {
  const files = [''];
  for (const [index, { metadata, values, end }] of fc.sample(generated, { seed: SEED, numRuns: DOCUMENTS }).entries()) {
    const head = `metadata:\n  name: w${index}\n${metadata}`;
    const alias = metadata.includes('&shared') ? '  shared: *shared\n' : '';
    const spec = `spec:\n${alias}${values.map((value, at) => `  v${at}: ${value}`).join('\n')}`;
    const body = metadata.includes('note') ? `${spec}\n${head.trimEnd()}` : head + spec;
    files[files.length - 1] += `apiVersion: ${GROUP}/v1\nkind: Widget\n${body}${end}`;
    if (!end.includes('---')) files.push('');
  }
  return files.filter(Boolean);
}

/** What the release stores, as kubectl reads it, by name and without the guard. Long integers stay exact as text. */
async function stored(user) {
  const { stdout: input } = await ok(user.helm(['get', 'manifest', 'web']));
  const format =
    'jsonpath={.metadata.name}\t{.metadata.annotations.team}{.metadata.annotations.note}\t{.spec}{"\\x00"}';
  // Helm prints one more line break than it stores.
  const { stdout } = await ok(
    user.kubectl(['label', '--local', '-f', '-', 'a=b', '-o', format], { input: input.slice(0, -1) }),
  );
  return Object.fromEntries(stdout.split('\0').map((object) => [object.split('\t')[0], object]));
}

const WRAPPED = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: >\n    a\n      b\n    c\n';

for (const helm of HELMS) {
  describe(`the values that Helm ${helm} stores`, () => {
    it('are those of plain Helm on each route, for generated YAML, and diff settles @slow', async () => {
      const [plain, ...users] = await Promise.all([0, 1, 2].map(() => scenario({ helm })));
      const definition = crd(GROUP);
      const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
      definition.spec.versions[0].schema = schema;
      await installCrd(plain, definition);
      const chart = plain.chart(templates());
      await ok(plain.helm(['install', 'web', chart]));
      const expected = await stored(plain);
      expect(Object.keys(expected)).to.have.length(DOCUMENTS + 1);

      // Every other object is adopted, and so edited for the guard.
      const live = Array.from({ length: DOCUMENTS / 2 }, (_, index) => widget(`w${2 * index}`, {}, GROUP));
      const routes = [
        (user) => user.adopt(['upgrade', '--install', 'web', chart]),
        (user) => user.helmWithRenderer(['upgrade', '--install', 'web', chart]),
      ];
      for (const [index, user] of users.entries()) {
        await user.apply(live);
        await ok(routes[index](user));
        expect(await stored(user), `route ${index}`).to.eql(expected);
      }
      await ok(users[0].adopt(['diff', 'web', chart]));
    });

    it('shows an adoptable Secret in a dry run with --hide-secret, and never its value', async () => {
      const user = await scenario({ helm });
      await user.apply(secret('db'));
      const args = ['upgrade', '--install', 'web', user.chart(secret('db')), '--dry-run=server', '--hide-secret'];
      const theirs = user.write('theirs', '#!/bin/sh\ncat\n', 0o755);
      const { output } = await ok(user.adopt([...args, '--post-renderer', theirs]));
      expect(output)
        .to.match(/Secret.*db.*adoptable|adoptable.*Secret.*db/)
        .and.not.include('hunter2');
    });
  });
}

describe("Helm 4's rewriting of YAML", () => {
  /** A Helm that notes each of its runs. */
  function counted(user) {
    const HELM_BIN = user.write('counted', '#!/bin/sh\necho "$1" >> runs\nexec helm "$@"\n', 0o755);
    return async (args) => {
      user.write('runs', '');
      await ok(user.adopt(args, { env: { HELM_BIN } }));
      return (await ok(user.run('grep', ['-c', 'upgrade', 'runs']))).stdout.trim();
    };
  }

  it('costs one more run of Helm only where it can matter, and keeps what a chart draws at random', async () => {
    const user = await scenario({ helm: 4 });
    const runs = counted(user);
    const safe = configMap('a', {}, { text: 'a\nb\n' });
    const random = WRAPPED.replace('    c\n', '    {{ randAlpha 8 }}\n');
    await ok(user.helm(['install', 'web', user.chart(safe)]));
    expect(await runs(['upgrade', 'web', user.chart(safe)])).to.equal('1');
    expect(await runs(['upgrade', 'web', user.chart(random)])).to.equal('2');
    expect((await user.get('configmap/a')).data.text).to.match(/^a\n {2}b\n[a-zA-Z]{8}\n$/);
  });

  it('is named by its field where Helm cannot be run again', async () => {
    const user = await scenario({ helm: 4 });
    await ok(user.adopt(['setup']));
    const install = `helm install web ${user.chart(WRAPPED)} -f - --post-renderer kubectl-adopt 2>&1 | cat`;
    const { stdout } = await ok(user.run('sh', ['-c', install], { input: 'a: b\n' }));
    expect(stdout).to.match(/ConfigMap\/a.*data\.text/);
  });
});

describe('what Helm 3 prints', () => {
  it('lacks the Secrets under --hide-secret, and the post-renderer says so', async () => {
    const user = await scenario({ helm: 3 });
    const install = `helm install web ${user.chart(secret('db'))} --dry-run --hide-secret --post-renderer kubectl-adopt`;
    const { stdout } = await ok(user.run('sh', ['-c', `${install} 2>&1 | cat`]));
    expect(stdout).to.include('those of app/templates/000.yaml are not checked');
  });

  it('is read as Helm reads it: CRD files with no separator, and nothing after an end marker', async () => {
    const user = await scenario({ helm: 3 });
    const group = `${user.namespace}.test`;
    const { kind, ...rest } = crd(group);
    const files = { 'crds/a.yaml': toYaml(crd(`a.${group}`)), 'crds/b.yaml': toYaml({ kind, ...rest }) };
    const objects = [configMap('read'), configMap('ignored')];
    await user.apply(objects);
    const chart = user.chart([widget('w', undefined, group), objects.map(toYaml).join('...\n')], files);
    await ok(user.adopt(['install', 'web', chart]));
    const owners = (await user.live(objects)).map(({ metadata }) => metadata.annotations['meta.helm.sh/release-name']);
    expect(owners).to.eql(['web', undefined]);
  });
});
