import { nameOf } from '../../objects/kubernetes.js';
import { describeRelease } from '../../objects/marks.js';
import { type Item, item, list, type MaybeBlock, message, type Page, section, table } from '../../report/blocks.js';
import { type Brevity, counts } from '../../report/text.js';
import { TABLE_VIEWS, type Views } from '../../report/views.js';
import { count, some } from '../../util/text.js';
import type { StepEffect } from './plan/steps.js';
import type { RehearsedObject, RehearsedStep, RehearseReport } from './schema.js';
import { sayEffect } from './sentences.js';

const INSET = 4;

export const REHEARSE_VIEWS: Views<RehearseReport> = { ...TABLE_VIEWS, text, page, summary: counts };

function title({ release, cluster }: RehearseReport): string {
  return `Rehearsal of ${describeRelease(release)}, read from ${cluster?.server}`;
}

function playedOn({ scratch }: RehearseReport): string {
  return scratch ? `Played on ${scratch.server} (context "${scratch.context}", Kubernetes ${scratch.version})` : '';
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
function happenings({ objects: all, surprises, services = [], pods, volumes = [] }: RehearsedStep): MaybeBlock[] {
  // Where pods start, one line counts them.
  const objects = all.filter(({ generated }) => !generated || !pods);
  const touched = objects.filter(({ fate, changedFields }) => fate !== 'kept' || changedFields.length > 0);
  const same = objects.length - touched.length;
  const keptVolumes = volumes.filter(({ kept }) => kept).length;
  return [
    ...touched.map((effect) =>
      item(markOf(effect), `${nameOf(effect)}: ${effect.lost ? 'LOST, ' : ''}${sayEffect(effect)}`),
    ),
    ...surprises.map((surprise) => item('?', `the plan was wrong: ${nameOf(surprise)} ${surprise.message}`)),
    same > 0 && item('=', `${count(same, 'object')} with the same uid and fields`),
    ...services.map(({ lost, before, fewest, after, ...service }) =>
      item(
        lost ? '!' : '=',
        `${nameOf(service)}: ready endpoints ${before} before, ${fewest} at the fewest, ${after} after`,
      ),
    ),
    pods &&
      pods.kept + pods.replaced > 0 &&
      item(pods.replaced > 0 ? '~' : '=', `pods: ${pods.replaced} replaced or ended, ${pods.kept} kept`),
    volumes.length > 0 &&
      item(volumes.some(({ lost }) => lost) ? '!' : '=', `volumes: ${keptVolumes} of ${volumes.length} kept`),
  ];
}

function objectTable(objects: RehearsedObject[]): MaybeBlock {
  const rows = objects.map((object) => [object.state, nameOf(object), object.adoption ?? '-', object.reason]);
  return table(['State', 'Object', 'Adoption', 'Reason'], rows, { hasStates: true });
}

function gaps({ notRehearsed }: RehearseReport): Item {
  const lines = notRehearsed.map((gap) =>
    gap.objects.length > 0 ? `${gap.message} (${some(gap.objects.map(nameOf))})` : gap.message,
  );
  return item('', 'Not rehearsed:', [list(lines)], INSET);
}

/** When it is to be brief, it leaves out the objects of which the steps have said all there is to say. */
function text(report: RehearseReport, brevity: Brevity): MaybeBlock[] {
  const steps = report.steps.map((step, index) => {
    const [first, ...rest] = gist(step);
    if (brevity === 'quiet' && ['passed', 'skipped'].includes(step.result) && step.surprises.length === 0) return false;
    return item(step.result.padEnd(8), `${index + 1}. ${first}`, [...rest, ...happenings(step)], INSET);
  });
  const shown = report.objects.filter(
    ({ state }) => brevity === 'whole' || state === 'lost' || (state === 'copyable' && brevity !== 'quiet'),
  );
  return [list([title(report), playedOn(report)]), list(steps), objectTable(shown), gaps(report)];
}

function page(report: RehearseReport): Page {
  const { steps, objects, error, summary } = report;
  const rows = steps.map((step) => [step.name, step.result, gist(step).join(' ')]);
  const tone = error || summary.failed > 0 ? 'bad' : 'good';
  return [
    { type: 'verdict', tone, text: title(report), subject: playedOn(report) },
    message(error),
    table(['Step', 'Result', 'Notes'], rows),
    ...steps.map((step) => section(step.name, [list(happenings(step))], { fold: 'closed' })),
    section(count(objects.length, 'object'), [objectTable(objects)], { fold: 'closed' }),
    gaps(report),
    counts(report),
  ];
}
