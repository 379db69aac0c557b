import { table } from '../../../support/facts.js';
import { crd, widget } from '../../../support/objects.js';
import { adopting, changing, ofRelease, settings } from '../../../support/situations.js';

const narrower = (field) => {
  const definition = crd('shared.test');
  delete definition.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties[field];
  return definition;
};
const red = widget('w', { colour: 'red', mode: 'auto' });
const onlyV2 = crd('shared.test');
onlyV2.spec.versions[0].name = 'v2';
const fromCrds = (live, helm) => changing([], settings, { crds: [crd('shared.test')], beside: [live], helm });
table('crd-overwrite', [
  [
    'a field that a resource uses',
    adopting(crd('shared.test'), narrower('colour'), { beside: [red] }),
    'gadgetry.shared.test refuse',
  ],
  ['a field that none uses', changing(crd('shared.test'), narrower('size'), { beside: [red] })],
  ['a field that has only its default', changing(crd('shared.test'), narrower('mode'), { beside: [red] })],
  [
    'a field that the chart takes from its resource too',
    changing([crd('shared.test'), red], [narrower('colour'), widget('w')]),
  ],
  [
    'resources that may not be listed',
    changing(crd('shared.test'), narrower('size'), { facts: { list: () => undefined } }),
    'gadgetry.shared.test refuse',
  ],
  [
    'a version that resources are stored in',
    changing(crd('shared.test'), onlyV2, { beside: [red] }),
    'gadgetry.shared.test refuse',
  ],
  ['a version with no resources', changing(crd('shared.test'), onlyV2)],
  [
    "Helm 4's crds/ over another release's CRD",
    fromCrds(ofRelease('other', crd('shared.test')), 4),
    'gadgetry.shared.test refuse',
  ],
  ['the same on Helm 3, which leaves it', fromCrds(ofRelease('other', crd('shared.test')), 3)],
  ["Helm 4's crds/ over nobody's CRD", fromCrds(crd('shared.test'), 4)],
]);
