import { table } from '../../../support/facts.js';
import { crd } from '../../../support/objects.js';
import { changing, keeping, settings } from '../../../support/situations.js';

const [old, next] = [crd('shared.test'), crd('shared.test')];
next.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.shape = { type: 'string' };
const newer = { crds: [next], beside: [old] };
table('stale-crd', [
  ['an upgrade whose crds/ has a new field', keeping(settings, newer), 'gadgetry.shared.test warn'],
  ['the same on Helm 4', keeping(settings, { ...newer, helm: 4 }), 'gadgetry.shared.test warn'],
  ['an upgrade whose CRD is not installed', keeping(settings, { crds: [next] }), 'gadgetry.shared.test warn'],
  ['the same CRD', keeping(settings, { crds: [old], beside: [old] })],
  ['the CRD of a disabled subchart', keeping(settings, { ...newer, source: { enabledCrds: () => new Set() } })],
  ['an install that creates it', changing([], settings, { crds: [next] })],
  ['an install by Helm 3, which leaves the live one', changing([], settings, newer), 'gadgetry.shared.test warn'],
  ['an install by Helm 4, which applies it', changing([], settings, { ...newer, helm: 4 })],
  ['a rollback', keeping(settings, { ...newer, route: 'rollback' })],
]);
