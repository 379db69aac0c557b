import { nameOf } from '../../objects/kubernetes.js';
import { item, list, type MaybeBlock, message, type Page, section, type Table, table } from '../../report/blocks.js';
import { releasesViews } from '../../report/releases.js';
import { findingsSection, sharedFindings } from '../../report/review.js';
import { type Brevity, counts, heading, needsAttention, warningLines } from '../../report/text.js';
import type { Views } from '../../report/views.js';
import { count, some, truncate } from '../../util/text.js';
import type { VerifyObject, VerifyReport } from './schema.js';

const COUNTS = 'owned absent notDeployed halfGuarded deleted recreated changed podTemplatesChanged failed'.split(' ');

export const VERIFY_VIEWS: Views<VerifyReport> = {
  text,
  page,
  summary: (report) => counts(report, COUNTS),
  warnings: ({ objects }) => warningLines(objects, ({ code }) => code !== 'unguarded'),
};

const sayFailure = (text: string) => item('!', `The release fails: ${text}`);
const hasFailed = ({ failures }: VerifyObject) => failures.length > 0;

export const VERIFY_ALL_VIEWS = releasesViews<VerifyReport>(({ objects, failures = [] }) => [
  list(failures.map(sayFailure)),
  objects.some(hasFailed) && objectTable(objects.filter(hasFailed)),
]);

function text(report: VerifyReport, brevity: Brevity): MaybeBlock[] {
  const shown = report.objects.filter((object) => brevity !== 'quiet' || hasFailed(object) || needsAttention(object));
  const failures = list((report.failures ?? []).map(sayFailure));
  return brevity === 'quiet' && shown.length === 0 && !failures
    ? []
    : [heading(report), failures, shown.length > 0 && objectTable(shown), leftOverSection(report)];
}

function page(report: VerifyReport): Page {
  const { verdict, failures = [], error, remedy, advice } = report;
  const objects = report.objects.toSorted((a, b) => Number(hasFailed(b)) - Number(hasFailed(a)));
  // What fails is in each object's notes.
  const warnings = sharedFindings(report).filter(({ severity }) => severity === 'warn');
  const all = count(objects.length, 'object');
  const failed = objects.filter(hasFailed).length;
  const texts = {
    passed: `Passed: ${all}`,
    failed: `Failed: ${[...failures, ...(failed > 0 ? [`${failed} of ${all}`] : [])].join('; ')}`,
    incomplete: 'Incomplete: a check could not run',
  };
  const tone = verdict !== 'passed' ? 'bad' : warnings.length > 0 ? 'warn' : 'good';
  return [
    { type: 'verdict', tone, text: texts[verdict ?? 'incomplete'], subject: heading(report) },
    message(error),
    section('What to do', [message(remedy ?? advice)]),
    findingsSection(warnings),
    section('Objects', [objects.length > 0 && objectTable(objects)], { hasFilter: true }),
    leftOverSection(report),
  ];
}

function leftOverSection({ leftOver = [] }: VerifyReport): MaybeBlock {
  const rows = leftOver.map(({ successor, ...object }) => [
    nameOf(object),
    successor ? `is superseded by ${nameOf(successor)}` : 'belongs to the app, and has no owner',
  ]);
  return section('A fresh install would not have', [table(undefined, rows)]);
}

function objectTable(objects: VerifyObject[]): Table {
  const head = ['Result', 'Object', 'State', 'Deployed', 'Guard', 'Notes'];
  const rows = objects.map((object) => [
    hasFailed(object) ? 'failed' : 'ok',
    nameOf(object),
    object.state,
    object.deployed ? 'yes' : 'no',
    object.guard,
    notesOf(object),
  ]);
  return { type: 'table', head, rows, hasStates: true, ofObjects: true };
}

function notesOf({ failures, since, adoptedBy, state, notFresh }: VerifyObject): string {
  const notes = [...failures];
  if (adoptedBy) notes.push(`adopted by ${adoptedBy}`);
  if (notFresh) notes.push(`not in a fresh install: ${some(notFresh)}`);
  if (since?.fate === 'created') notes.push('new since the capture');
  else if (since && state !== 'absent') {
    if (since.ownerBefore !== since.ownerNow)
      notes.push(`owner: ${since.ownerBefore ?? 'nobody'} -> ${since.ownerNow ?? 'nobody'}`);
    if (since.newFieldManagers.length > 0) notes.push(`new field managers: ${since.newFieldManagers.join(', ')}`);
    if (since.askedFor) notes.push('recreated, as asked');
    if (since.pods)
      notes.push(`pods: ${since.pods.kept} kept, ${since.pods.replaced} replaced, ${since.pods.readyNow} ready`);
    if (since.endpoints) notes.push(`ready endpoints: ${since.endpoints.before} -> ${since.endpoints.now}`);
    if (since.volumes?.kept) notes.push(`${count(since.volumes.kept, 'volume')} kept`);
    if (since.podTemplateChanged) notes.push('pod template changed');
    if (since.changedFields.length > 0) notes.push(`changed: ${truncate(since.changedFields.join(', '), 300)}`);
  }
  return notes.join('; ');
}
