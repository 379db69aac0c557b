import { nameOf } from '../../objects/kubernetes.js';
import { describeRelease } from '../../objects/marks.js';
import { codeBlock, folded, table, text } from '../../report/markdown.js';
import type { Brevity } from '../../report/text.js';
import { columns, count, oneLine, some } from '../../util/text.js';
import type { StepEffect } from './plan/steps.js';
import type { RehearsedStep, RehearseReport } from './schema.js';
import { sayEffect } from './sentences.js';

const OBJECT_HEAD = ['STATE', 'OBJECT', 'ADOPTION', 'REASON'];

function title({ release, cluster, scratch }: RehearseReport): string[] {
  const source = `Rehearsal of ${describeRelease(release)}, read from ${cluster?.server}`;
  if (!scratch) return [source];
  return [source, `Played on ${scratch.server} (context "${scratch.context}", Kubernetes ${scratch.version})`];
}

function totals({ summary }: RehearseReport): string {
  return Object.entries(summary)
    .map((pair) => pair.join('='))
    .join(' ');
}

/** A refusal goes on for many lines, and is printed whole among the messages. */
function gist({ reason, result, name }: RehearsedStep): string[] {
  const lines = reason.split('\n').filter(Boolean);
  return result === 'refused' && name === 'adopt' ? lines.slice(0, 1) : lines;
}

function markOf({ lost, fate }: StepEffect): string {
  return lost ? '!' : fate === 'created' ? '+' : fate === 'deleted' ? '-' : '~';
}

/** What happened in a step. An object that kept its uid and its fields needs no line. */
function happenings({ objects: all, surprises, services = [], pods, volumes = [] }: RehearsedStep): string[] {
  // Where pods start, one line counts them.
  const objects = all.filter(({ generated }) => !generated || !pods);
  const touched = objects.filter(({ fate, changedFields }) => fate !== 'kept' || changedFields.length > 0);
  const same = objects.length - touched.length;
  return [
    ...touched.map(
      (effect) => `${markOf(effect)} ${nameOf(effect)}: ${effect.lost ? 'LOST, ' : ''}${sayEffect(effect)}`,
    ),
    ...surprises.map((surprise) => `? the plan was wrong: ${nameOf(surprise)} ${surprise.message}`),
    ...(same > 0 ? [`= ${count(same, 'object')} with the same uid and fields`] : []),
    ...services.map(
      ({ lost, before, fewest, after, ...service }) =>
        `${lost ? '!' : '='} ${nameOf(service)}: ready endpoints ${before} before, ${fewest} at the fewest, ${after} after`,
    ),
    ...(pods && pods.kept + pods.replaced > 0
      ? [`${pods.replaced > 0 ? '~' : '='} pods: ${pods.replaced} replaced or ended, ${pods.kept} kept`]
      : []),
    ...(volumes.length > 0
      ? [
          `${volumes.some(({ lost }) => lost) ? '!' : '='} volumes: ${volumes.filter(({ kept }) => kept).length} of ${volumes.length} kept`,
        ]
      : []),
  ];
}

function objectRows({ objects }: RehearseReport): string[][] {
  return objects.map((object) => [object.state, nameOf(object), object.adoption ?? '-', object.reason]);
}

function gaps({ notRehearsed }: RehearseReport): string[] {
  return notRehearsed.map(({ message, objects }) =>
    objects.length > 0 ? `${message} (${some(objects.map(nameOf))})` : message,
  );
}

/** When it is to be brief, it leaves out the objects of which the steps have said all there is to say. */
export function rehearseView(report: RehearseReport, brevity: Brevity): string {
  const inset = (lines: string[]) => lines.map((line) => `    ${line}`);
  const steps = report.steps.flatMap((step, index) => {
    const [first, ...rest] = gist(step);
    if (brevity === 'quiet' && ['passed', 'skipped'].includes(step.result) && step.surprises.length === 0) return [];
    return [`${step.result.padEnd(7)}  ${index + 1}. ${first}`, ...inset([...rest, ...happenings(step)])];
  });
  const shown = report.objects.filter(
    ({ state }) => brevity === 'whole' || state === 'lost' || (state === 'copyable' && brevity !== 'quiet'),
  );
  const objects = shown.length > 0 ? columns([OBJECT_HEAD, ...objectRows({ ...report, objects: shown })]) : [];
  const blocks = [title(report), steps, objects, ['Not rehearsed:', ...inset(gaps(report))], [totals(report)]];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(oneLine).join('\n'))
    .join('\n\n');
}

export function rehearseMarkdown(report: RehearseReport): string {
  const { steps, objects, error } = report;
  const [heading = '', where = ''] = title(report).map(text);
  const rows = steps.map((step) => [step.name, step.result, gist(step).join(' ')]);
  const details = steps
    .filter((step) => step.objects.length > 0)
    .map((step) => folded(step.name, codeBlock(happenings(step), 'diff')));
  return [
    `### ${heading}`,
    where,
    error && codeBlock(error.split('\n')),
    rows.length > 0 && table(['Step', 'Result', 'Notes'], rows),
    ...details,
    objects.length > 0 &&
      folded(count(objects.length, 'object'), table(['State', 'Object', 'Adoption', 'Reason'], objectRows(report))),
    `Not rehearsed:\n\n${gaps(report)
      .map((gap) => `- ${text(gap)}`)
      .join('\n')}`,
    `\`${totals(report)}\``,
  ]
    .filter(Boolean)
    .join('\n\n');
}
