import { planOf, table, tableOf } from '../../../support/facts.js';
import { crd, widget } from '../../../support/objects.js';
import { annotated, changing, keeping, ofRelease, settings } from '../../../support/situations.js';

const withSchema = (edit, name = 'v1') => {
  const definition = crd('shared.test');
  definition.spec.versions[0].name = name;
  edit(definition.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties);
  return definition;
};
const old = crd('shared.test');
const next = withSchema((fields) => Object.assign(fields, { shape: { type: 'string' } }));
const renamed = withSchema((fields) => Object.assign(fields, { colour: undefined, color: { type: 'string' } }));
const relaxed = withSchema((fields) => Object.assign(fields, { size: { type: 'integer' } }));
const free = (more) =>
  withSchema((fields) =>
    Object.assign(fields, { free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true, ...more } }),
  );
const release = (version, definition) => annotated(definition, { 'operator.test/version': version });
const applying = (chart, live, more) => keeping(settings, { crds: [chart], beside: [live ?? []].flat(), ...more });
const route = 'post-renderer';
const [warns, refuses] = ['warn', 'refuse'].map((severity) => `gadgetry.shared.test ${severity}`);

table('stale-crd', [
  ['a deploy, which applies a new field', applying(next, old)],
  ['the same through the post-renderer', applying(next, old, { route }), warns],
  ['a CRD that is not installed, on that route', applying(next, undefined, { route }), warns],
  [
    "a field that the chart's own resource sets",
    changing(settings, widget('w', { shape: 'a' }), { crds: [next], beside: [old], route }),
    refuses,
  ],
  [
    'credentials that may not write it',
    applying(next, old, {
      facts: { missingRights: ([{ target }]) => (target.kind === old.kind ? new Error() : undefined) },
    }),
    warns,
  ],
  ["another release's CRD", applying(next, ofRelease('other', old)), warns],
  ['a field that a resource uses', applying(renamed, [old, widget('w', { colour: 'red' })]), warns],
  [
    'a free-form field that gets a schema',
    applying(free({ properties: { b: { type: 'object', properties: {} } } }), [
      free(),
      widget('w', { free: { b: { c: 1 } } }),
    ]),
    warns,
  ],
  ['a field that none uses', applying(renamed, [old, widget('w')])],
  ['the same CRD', applying(old, old, { route })],
  ['the CRD of a disabled subchart', applying(next, old, { route, source: { enabledCrds: () => new Set() } })],
  ['an install that creates it', changing([], settings, { crds: [next], route })],
  ['a rollback', applying(next, old, { route: 'rollback' })],
]);

const operations = (situation) =>
  planOf(situation).plan.flatMap(({ type, name }) => (/crds/.test(name ?? type) ? (name ?? type) : []));
const applied = ['apply-crds', 'await-crds'];

tableOf("what a deploy writes of the chart's crds/", operations, [
  ['a new field', applying(next, old), ...applied],
  ['a limit that is lifted', applying(relaxed, old), ...applied],
  ['a CRD that is not installed', applying(next), ...applied],
  [
    'a newer version in the place of the live one',
    applying(
      withSchema(() => {}, 'v2'),
      old,
    ),
    ...applied,
  ],
  [
    'an older version',
    applying(
      withSchema(() => {}, 'v1beta1'),
      old,
    ),
  ],
  ['fewer fields', applying(old, next)],
  ['fewer fields in a newer release', applying(release('0.10.0', old), release('0.9.1', next)), ...applied],
  ['more fields in an older release', applying(release('0.9.1', next), release('0.10.0', old))],
  ['fewer fields, with --allow', applying(old, next, { options: { allow: ['crd-overwrite'] } }), ...applied],
  [
    'an install over an older version',
    changing([], settings, { crds: [withSchema(() => {}, 'v2')], beside: [old] }),
    ...applied,
  ],
  ['a rollback', applying(next, old, { route: 'rollback' })],
]);
