import { expect } from 'chai';
import { ok } from '../../support/exec.js';
import { configMap, deployment } from '../../support/objects.js';
import { HELMS, KEEP, scenario } from '../../support/scenario.js';

const block = (name, rest) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n${rest}\ndata:\n  key: value\n`;
const item = (name) => `- {apiVersion: v1, kind: ConfigMap, metadata: {name: ${name}}, data: {at: "12:30"}}\n`;
const workload = (name, metadata, podMetadata) => `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
${metadata}
spec:
  selector:
    matchLabels: {app: ${name}}
  template:
    metadata:
      labels: {app: ${name}}
${podMetadata}
    spec:
      enableServiceLinks: no
      containers:
      - {name: app, image: "app:1"}
      volumes:
      - name: files
        configMap: {name: files, defaultMode: 0644}
`;

const TEMPLATES = [
  '{apiVersion: v1, kind: ConfigMap, metadata: {name: flow}, data: {on-call: "yes", odd: "\\u0085\\u2028 ü"}}\n',
  `${JSON.stringify(configMap('json'), null, 2)}\n`,
  block('null-annotations', '  annotations:'),
  block('empty-annotations', '  annotations: {}'),
  block('crlf', '  annotations:\n    a: b').replaceAll('\n', '\r\n'),
  block('policy-keep', `  annotations:\n    ${KEEP}: keep`),
  block('policy-other', `  annotations:\n    ${KEEP}: delete`),
  block('merged', '  labels: &labels {a: merged}\n  annotations:\n    a: own\n    <<: *labels'),
  `apiVersion: v1\nkind: List\nitems:\n${item('listed')}${item('listed-too')}`,
  `apiVersion: v1\nkind: ConfigMapList\nitems:\n${item('typed')}`,
  workload('octal', '', ''),
  workload('anchored', '  annotations: &shared\n    team: shop', '      annotations: *shared'),
];
const NAMES =
  'flow json null-annotations empty-annotations crlf policy-keep policy-other merged listed listed-too typed';
const EXISTING = [...NAMES.split(' ').map((name) => configMap(name)), deployment('octal'), deployment('anchored')];

/** What the chart decides, without the marks of Helm, kubectl and the guard. */
function values({ metadata, data, spec }) {
  const own = Object.entries(metadata.annotations ?? {}).filter(([key]) => !key.includes('/'));
  return { name: metadata.name, labels: metadata.labels, annotations: Object.fromEntries(own), data, spec };
}

for (const helm of HELMS) {
  describe(`odd layouts through the post-renderer of Helm ${helm}`, () => {
    it('deploy the same values as without it, and survive an uninstall', async () => {
      const [user, control] = await Promise.all([scenario({ helm }), scenario({ helm })]);
      await Promise.all([user, control].map((each) => each.apply(EXISTING, ['--server-side'])));
      const uids = await user.uids(EXISTING);

      const file = control.manifest(EXISTING);
      await ok(control.kubectl(['label', '-f', file, 'app.kubernetes.io/managed-by=Helm']));
      await ok(
        control.kubectl([
          'annotate',
          '-f',
          file,
          'meta.helm.sh/release-name=shop',
          `meta.helm.sh/release-namespace=${control.namespace}`,
        ]),
      );
      await ok(control.helm(['install', 'shop', control.chart(TEMPLATES)]));
      const expected = (await control.live(EXISTING)).map(values);
      const chart = user.chart(TEMPLATES);
      for (const command of ['install', 'upgrade']) {
        await ok(user.helmWithRenderer([command, 'shop', chart]));
        const live = await user.live(EXISTING);
        expect(live.map(values)).to.deep.equal(expected);
        const unguarded = live.filter(({ metadata }) => metadata.annotations[KEEP] !== 'keep');
        expect(
          unguarded.map(({ metadata }) => metadata.name),
          command,
        ).to.deep.equal([]);
        const { template } = live.at(-1).spec;
        expect(template.metadata.annotations).to.deep.equal({ team: 'shop' });
        expect(template.spec.volumes[0].configMap.defaultMode).to.equal(0o644);
      }

      await ok(user.helm(['uninstall', 'shop']));
      expect(await user.uids(EXISTING)).to.deep.equal(uids);
    });

    it('keep the guard of an object that is rendered twice', async () => {
      const user = await scenario({ helm });
      const twice = configMap('twice');
      await user.apply(twice);
      const uids = await user.uids(twice);
      const chart = user.chart([twice, twice]);
      for (const command of ['install', 'upgrade']) await ok(user.helmWithRenderer([command, 'shop', chart]));
      await ok(user.helm(['uninstall', 'shop']));
      expect(await user.uids(twice)).to.deep.equal(uids);
    });
  });
}
