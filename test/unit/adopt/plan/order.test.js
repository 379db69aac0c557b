import { expect } from 'chai';
import { planDeploy } from '../../../../src/adopt/plan/helm-plan.ts';
import { parseHelmArguments } from '../../../../src/helm/arguments.ts';
import { factsOf, planOf, tableOf } from '../../../support/facts.js';
import { crd, widget } from '../../../support/objects.js';
import {
  adopting,
  adoptingAsIs,
  afterAdoption,
  annotated,
  atomic,
  bound,
  changing,
  ofRelease,
  recreating,
  releaseOf,
  reselected,
  running,
  settings,
  web,
  writtenBy,
} from '../../../support/situations.js';

const typed = (...flags) => parseHelmArguments(['upgrade', 'web', './chart', '--install', ...flags]);

/** A write goes by its stage, a write to a record by that record, and Helm's run by its verb. */
function word({ type, name, lease, actions, command }) {
  if (type !== 'write') return type === 'helm' ? `helm-${command[1]}` : type;
  if (name !== 'history') return name === 'swap' ? actions[0].type : name;
  const record = /[^.]+\.v\d+$/.exec(actions[0].target.name)?.[0] ?? 'copy';
  return lease ? `${record}:${lease}` : record;
}

function operations(situation) {
  const runsHelm = [undefined, 'rollback'].includes(situation.route);
  const args = situation.route ? parseHelmArguments(['rollback', 'web', '1']) : typed();
  const { plan, failure } = runsHelm ? planDeploy(factsOf(situation), args) : planOf(situation);
  if (failure) throw failure;
  return plan?.length ? [plan.map(word).join(' ')] : [];
}

const [bare, postRenderer] = [{ route: 'bare' }, { route: 'post-renderer' }];
const first = (more) => adopting(web(), running('app:2'), more);
const later = (more) => changing(settings, [settings, running('app:2')], { beside: [web()], ...more });
const exact = (more) => adopting(web({ minReadySeconds: 5 }), web(), { options: { exact: true }, ...more });
const moving = { options: { moveFrom: ['old'] }, others: [releaseOf('old', web())] };

for (const helm of [3, 4]) {
  const on = (situation) => operations({ ...situation, helm });

  tableOf(`Helm ${helm}: the operations of an adoption with no release yet`, on, [
    ['a deploy', first(), 'web.v1:take copy stamp helm-install read-back'],
    ['the bare command', first(bare), 'web.v1:take copy stamp web.v1:end'],
    ['the post-renderer', first(postRenderer), 'web.v0 copy stamp'],
    ['a preview', first({ route: 'preview' })],
    ['a deploy that changes nothing', adoptingAsIs(web()), 'stamp helm-upgrade read-back'],
    ['the same by the post-renderer', adoptingAsIs(web(), postRenderer), 'stamp'],
    ['the same by the bare command', adoptingAsIs(web(), bare), 'web.v1:take copy stamp web.v1:end'],
    ['--no-guard', first({ ...bare, options: { guard: false } }), 'stamp'],
    ['a refusal', adopting(running('app:2'), running('app:1'))],
    [
      '--move-from',
      adopting(ofRelease('old', web()), web(), moving),
      'backup old.v1 confirm-history stamp confirm-not-deletable helm-upgrade read-back',
    ],
    [
      '--recreate',
      adopting(web(), reselected, recreating()),
      'backup web.v1:take copy stamp journal delete label-pods create set-claims journal helm-install read-back',
    ],
  ]);

  tableOf(`Helm ${helm}: the operations for a release that exists`, on, [
    [
      'an adoption by a deploy',
      later(),
      'web.v2:take copy stamp web.v2:end web.v1 confirm-alone helm-upgrade read-back',
    ],
    ['the same by the bare command', later(bare), 'web.v2:take copy stamp web.v2:end web.v1'],
    ['the same by the post-renderer', later(postRenderer), 'copy stamp'],
    ['a routine deploy', changing(web(), running('app:2')), 'helm-upgrade read-back'],
    ['the same by the post-renderer', changing(web(), running('app:2'), postRenderer)],
    [
      '--recreate on a routine deploy',
      changing(web(), reselected, recreating()),
      'backup web.v1:take journal delete label-pods create set-claims journal web.v1:end helm-upgrade read-back',
    ],
    [
      'a rollback that spares a claim',
      changing([web(), bound('data')], web(), { route: 'rollback' }),
      'keep helm-rollback read-back',
    ],
  ]);
}

const resized = (more) => adopting(widget('w'), widget('w', { size: 2 }), more);
const overCrd = {
  crds: [annotated(crd('shared.test'), { a: 'b' })],
  beside: [writtenBy('kubectl-client-side-apply', crd('shared.test'))],
};
tableOf('the operations in which the Helms differ', operations, [
  [
    '--exact on Helm 3, which must upgrade',
    exact(),
    'web.v1:take copy stamp web.v1:end confirm-alone helm-upgrade read-back',
  ],
  ['--exact on Helm 4', exact({ helm: 4 }), 'web.v1:take copy stamp set-claims helm-install read-back'],
  ["--exact by Helm 3's post-renderer", exact(postRenderer), 'web.v0 copy stamp exact set-claims'],
  ["--exact by Helm 4's post-renderer", exact({ ...postRenderer, helm: 4 }), 'web.v0 copy stamp set-claims'],
  ['a custom resource on Helm 3', resized(), 'web.v1:take copy stamp helm-install apply-custom-resources read-back'],
  ['a custom resource on Helm 4', resized({ helm: 4 }), 'web.v1:take copy stamp helm-install read-back'],
  ["kubectl's CRD under crds/ on Helm 3", changing([], settings, overCrd), 'helm-upgrade read-back'],
  [
    "kubectl's CRD under crds/ on Helm 4",
    changing([], settings, { ...overCrd, helm: 4 }),
    'crds helm-upgrade read-back',
  ],
]);

function afterFailure(situation) {
  const { plan } = planDeploy(factsOf(situation), situation.mode?.atomic ? typed('--atomic') : typed());
  const { command, onFailure } = plan.find(({ type }) => type === 'helm');
  return [
    ...command.filter((flag) => flag.startsWith('--atomic')).map(() => 'Helm rolls back'),
    ...onFailure.map(word),
  ];
}

tableOf('what a deploy does if Helm fails', afterFailure, [
  ['an adoption', first(), 'settle', 'restore-guards', 'read-versions'],
  ['an atomic adoption', first(atomic), 'settle', 'restore-guards', 'roll-back', 'read-versions'],
  ['a routine atomic deploy', changing(web(), running('app:2'), atomic), 'Helm rolls back', 'read-versions'],
  ['a replacement', changing(web(), reselected, recreating()), 'roll-back', 'read-versions'],
  [
    'a guarded object that Helm 3 drops',
    afterAdoption(settings, [], atomic),
    'Helm rolls back',
    'restore-guards',
    'roll-back',
  ],
  ['the same on Helm 4', afterAdoption(settings, [], { ...atomic, helm: 4 }), 'Helm rolls back', 'restore-guards'],
]);

describe('what a killed run has left to do', () => {
  it('is all that is planned', () => {
    const unfinished = [{ type: 'settle', objects: [] }];
    expect(planOf(first({ facts: { unfinished } }))).to.eql({ steps: [], dropped: [], unfinished });
  });
});
