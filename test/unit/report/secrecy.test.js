import { expect } from 'chai';
import { identityOf, Secrecy } from '../../../src/objects/secrets/secrecy.ts';
import { hideInHelmOutput } from '../../../src/report/helm-output.ts';
import { hideInReport } from '../../../src/report/hide.ts';

function knowing(stringData) {
  const secrecy = new Secrecy();
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'shop-postgres' }, stringData };
  secrecy.learn(identityOf(secret), secret);
  return secrecy;
}

describe('a report', () => {
  const secrecy = knowing({
    a: 'k3y<"x>',
    password: 'secret',
    token: 'postgres',
    host: 'db.example.com',
    url: 'pg://app:inner-1@db',
  });

  for (const [text, shown = text] of [
    ['got k3y<"x> here', 'got (hidden) here'],
    ['"k3y\\u003c\\"x\\u003e"', '"(hidden)"'],
    [`data: ${btoa('k3y<"x>')}`, 'data: (hidden)'],
    ['Invalid value: "inner-1"', 'Invalid value: "(hidden)"'],
    ['Invalid value: "secret"', 'Invalid value: "(hidden)"'],
    ['loses the argument --db=pg://u:other@db', 'loses the argument --db=pg://u:(hidden)@db'],
    [
      'patch: {\\"name\\":\\"DB_PASS\\",\\"value\\":\\"x\\"}',
      'patch: {\\"name\\":\\"DB_PASS\\",\\"value\\":\\"(hidden)\\"}',
    ],
    ['--allow secret-overwrite=Secret/db-7h9k2m4b6t'],
    ['Secret "postgres" at db.example.com'],
    ["pass --set-string 'secrets.db.password=VALUE'"],
  ])
    it(`says: ${shown}`, () => expect(hideInReport({ error: text }, secrecy)).to.eql({ error: shown }));

  for (const [path, live, rendered, shown] of [
    ['a.env[name=DB_PASSWORD].value', 'a', 'b', ['(hidden)', '(hidden, new)']],
    ['data["db.token"]', 'a', undefined, ['(hidden)', undefined]],
    ['data.token', undefined, 'a', [undefined, '(hidden)']],
    ['data.url', 'pg://u:a@one', 'pg://u:a@two', ['pg://u:(hidden)@one', 'pg://u:(hidden)@two']],
    ['data.note', 'is secret', 'secretary', ['is (hidden)', 'secretary']],
    ['a.args', ['--token', 'a'], ['--token=b'], [['--token', '(hidden)'], ['--token=(hidden, new)']]],
    ['a.env[name=PW]', { name: 'DB_PASS', value: 'a' }, 1, [{ name: 'DB_PASS', value: '(hidden)' }, 1]],
    ['spec.replicas', 1, 2, [1, 2]],
  ])
    it(`shows that ${path} changes`, () => {
      const [change] = hideInReport({ changes: [{ path, live, rendered }] }, secrecy).changes;
      expect([change.live, change.rendered]).to.eql(shown);
    });
});

describe("Helm's output", () => {
  it('hides a Secret that a Helm before 3.17 shows as a comment, and one in a List', () => {
    const secret = 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\nstringData:\n  pin: zq1';
    const comment = `# To be adopted.\n${`# Source: a.yaml\n${secret}`.replace(/^/gm, '# ')}`;
    const list = `apiVersion: v1\nkind: List\nitems:\n- ${secret.replaceAll('\n', '\n  ')}`;
    const text = hideInHelmOutput(`NAME: a\nMANIFEST:\n---\n${comment}\n---\n${list}\n`, undefined, new Secrecy());
    expect(text).to.not.include('zq1');
    expect(text).to.include('#   pin: (hidden)').and.include('      pin: (hidden)');
  });
});

describe('a password of digits that a template left without quotes', () => {
  for (const [path, rendered] of [
    ['spec.containers[name=app].env[name=DB_PASSWORD].value', 73917391],
    ['spec.containers[name=app].args', ['--password', 73917391]],
  ])
    it(`is hidden in ${path}`, () =>
      expect(JSON.stringify(hideInReport({ path, rendered }, new Secrecy())))
        .to.include('hidden')
        .and.not.include('73917391'));
});
