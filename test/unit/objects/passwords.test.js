import { expect } from 'chai';
import { passwordsIn } from '../../../src/objects/secrets/passwords.ts';
import { deployment } from '../../support/objects.js';

const found = (object) =>
  passwordsIn({ ...object, namespace: 'shop', name: 'web' }, object).map(({ place, value }) => [place, value]);
const pod = (container) => deployment('web', { container: { name: 'app', ...container } });
const variable = (name, value) => pod({ env: [{ name, value }] });
const args = (...words) => pod({ args: words });
const key = (name, text) => ({ apiVersion: 'v1', kind: 'ConfigMap', data: { [name]: text } });
const file = (text) => key('app.conf', text);
const custom = (spec) => ({ apiVersion: 'example.com/v1', kind: 'Database', spec });
const RANDOM = 'q7Zk2mX9vB4nL8wR1tY6';

describe('a password outside a Secret', () => {
  it('has a place that survives a new order and another spelling', () => {
    const places = [
      [variable('DB_PASSWORD', 'x1'), 'the variable DB_PASSWORD of container "app"'],
      [variable('URL', 'pg://u:x1@db/a'), 'the URL\'s password in the variable URL of container "app"'],
      [args('--password=x1'), 'the argument --password of container "app"'],
      [pod({ command: ['run', '-v', '--password', 'x1'] }), 'the argument --password of container "app"'],
      [args('-c', 'run --token x1'), '--token in an argument of container "app"'],
      [key('db.password', 'x1\n'), 'the key db.password'],
      [file('user: a\npassword: x1\n'), 'password in the key app.conf'],
      [custom({ users: [{ name: 'a', password: 'x1' }] }), 'the field spec.users[a].password'],
    ];
    for (const [object, place] of places) expect(found(object)).to.eql([[place, 'x1']]);
    expect(found(file('password=a1\npassword=b2'))[1]).to.eql(['password in the key app.conf (number 2)', 'b2']);
  });

  const PASSWORDS = [
    [variable('PGPASSWORD', 'postgres'), 'postgres'],
    [variable('DB_PASS', 'two words'), 'two words'],
    [variable('DB_PASSWORD', '$ecret'), '$ecret'],
    [variable('DB_PASSWORD', '123456'), '123456'],
    [variable('JWT_SECRET', 'change-me'), 'change-me'],
    [variable('STRIPE_SECRET', 'sk_live_1'), 'sk_live_1'],
    [variable('SECRET_KEY_BASE', 'abc'), 'abc'],
    [variable('MAPS_KEY', RANDOM), RANDOM],
    [variable('REDIS', 'redis://:p@ss@cache:6379'), 'p@ss'],
    [variable('URL', 'postgres://app:a/b+c@db/x'), 'a/b+c'],
    [variable('URL', 'jdbc:oracle:thin:scott/tiger@db:1521/x'), 'tiger'],
    [variable('STORAGE', 'AccountName=a;AccountKey=x1Y==;EndpointSuffix=x'), 'x1Y=='],
    [args('redis-cli', '-a', 'hunter2', 'ping'), 'hunter2'],
    [args('/opt/bin/sqlcmd', '-U', 'sa', '-P', 'hunter2'), 'hunter2'],
    [file("CREATE USER a IDENTIFIED BY 'hunter2';"), 'hunter2'],
    [file('db:\n  password: >-\n    hunter2\n'), 'hunter2'],
    [variable('DSN', 'app:hunter2@tcp(db:3306)/a'), 'hunter2'],
    [variable('DSN', 'Server=db;Password=hunter2;Pooling=true'), 'hunter2'],
    [variable('DSN', 'host=db password=hunter2 sslmode=off'), 'hunter2'],
    [variable('JDBC', 'jdbc:postgresql://db/a?password=hunter2&ssl=true'), 'hunter2'],
    [variable('JAVA_OPTS', '-Xmx1g -Ddb.password=hunter2 -Da=b'), 'hunter2'],
    [args('--db=pg://u:hunter2@db'), 'hunter2'],
    [args('--password=a b;c'), 'a b;c'],
    [args('--requirepass', 'hunter2'), 'hunter2'],
    [args('-c', 'mysql -uroot -phunter2 -e "select 1"'), 'hunter2'],
    [args('-c', 'PGPASSWORD=hunter2 psql'), 'hunter2'],
    [args('-c', `curl -H "Authorization: Bearer ${RANDOM}" x`), RANDOM],
    [file('{"db": {"password": "a\\"b c"}}'), 'a\\"b c'],
    [file("[db]\npassword = 'a b'\n"), 'a b'],
    [file('db.password=a(b;c&d\n'), 'a(b;c&d'],
    [file('port 6379\nrequirepass hunter2\n'), 'hunter2'],
    [file('<db><password>hunter2</password></db>'), 'hunter2'],
    [file('env:\n- name: API_TOKEN\n  value: hunter2\n'), 'hunter2'],
  ];
  for (const [object, password] of PASSWORDS)
    it(`is found: ${JSON.stringify(object.data ?? object.spec.template.spec.containers[0])}`, () => {
      expect(found(object).map(([, value]) => value)).to.eql([password]);
    });

  const HARMLESS = [
    variable('ALLOW_EMPTY_PASSWORD', 'yes'),
    variable('DB_PASSWORD_FILE', '/run/secrets/db'),
    variable('DB_PASSWORD', '$(OTHER)'),
    variable('DB_PASSWORD', ''),
    variable('URL', 'pg://u:$(DB_PASSWORD)@db/a'),
    variable('URL', 'https://example.com:8443/a@b'),
    variable('SECRET_NAME', 'db'),
    variable('WEBHOOK_SECRET', 'webhook-server-cert'),
    variable('ADMIN_SECRET_KEY', 'admin-password'),
    variable('TOKEN_TTL', '1h'),
    variable('MAX_TOKEN', '4096'),
    variable('CACHE_KEY', 'v2'),
    variable('SSH_PUBLIC_KEY', RANDOM),
    args('--tls-secret=ns/name', '--secret-name=admission', '--validating-webhook-key=/certs/key'),
    args('--password', '--verbose', '--no-password', 'shop'),
    variable('CONFIG_KEY', 'server.k8sclient.retry.max'),
    file('password="controller-password-placeholder"\npsql -v PASSWORD=USERDBPASSWORD'),
    key('existingSecret', 'db1'),
    file('bearer_token_file: /var/run/token\nproxy_pass http://a;\nclientSecret: $dex.secret\npassword:\n  file: a'),
    file('# password: example\npassword: |\n  \ntoken: {{ .Token }}\nsecret: tls-cert'),
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is a shell script
    file('PASSWORD="$(cat $F)"\nTOKEN=`cat f`\nA="${PASSWORD:-}"\necho "Bad password: try again"\nredis-cli -a "$PW"'),
    file('token = response.json()\npassword = os.environ["PW"]\nif password == "":\n'),
    custom({ data: [{ secretKey: 'db1', remoteRef: { key: 'prod/db' } }], passwordSecret: 'db1' }),
    { ...pod({}), metadata: { annotations: { 'checksum/secret': RANDOM, 'a/auth-secret': 'basic1' } } },
    { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', spec: { password: 'x1' } },
    { apiVersion: 'v1', kind: 'Secret', stringData: { password: 'x1' } },
  ];
  it('is searched for in a time that grows with the text', () => {
    const started = Date.now();
    for (const unit of ['token=', 'password: a', '://a:', "key='", ' ']) found(file(`token ${unit.repeat(40_000)}`));
    expect(Date.now() - started).to.be.below(10_000);
  });

  it('is no switch, path, reference, name or amount', () => {
    expect(HARMLESS.flatMap(found)).to.eql([]);
  });
});
