/** What a page is, and the page of a run that ended before it had anything to show. */

import { unique } from '../util/collections.js';
import type { ExitCode } from '../util/errors.js';
import { Exit } from '../util/errors.js';
import { some } from '../util/text.js';
import type { Page } from './blocks.js';
import { message, section } from './blocks.js';
import type { CommonReport, Report, ReportedObject } from './schema.js';
import { findingsIn } from './schema.js';
import { heading, onCluster } from './text.js';

export interface About {
  /** As it was typed, without secret values. */
  command: string;
  at: Date;
  /** Undefined where the run failed before its checks ended. */
  checks: string[] | undefined;
}

type AnyReport = CommonReport & Partial<Pick<Report<ReportedObject>, 'chart' | 'dryRun' | 'objects' | 'release'>>;

export function withAbout([verdict, ...body]: Page, report: AnyReport, { command, at, checks }: About): Page {
  const { chart, dryRun = true, objects = [], findings = [] } = report;
  const unchecked = [...findings, ...objects.flatMap(findingsIn)].filter(({ code }) => code === 'unchecked');
  const facts: [string, string | undefined][] = [
    ['Command', command],
    ['Time', `${at.toISOString().slice(0, 19).replace('T', ' ')} UTC`],
    ['Chart', chart && `${chart.name} ${chart.version}`],
    ['Run', dryRun ? 'Nothing was written to the cluster' : 'A real run'],
    ['Checked', checks?.join('; ') ?? 'The run ended before its checks'],
    ['Not checked', some(unique(unchecked.map((found) => found.message)))],
  ];
  return [
    verdict,
    { type: 'details', details: facts.filter((fact): fact is [string, string] => Boolean(fact[1])) },
    ...body,
  ];
}

export function failurePage(
  { error, remedy, release, cluster, verdict }: AnyReport & { verdict?: string },
  exit: ExitCode | undefined,
): Page {
  const isIncomplete = verdict === 'incomplete' && exit === Exit.failure;
  const subject = release?.name ? heading({ release, cluster }) : `kubectl-adopt${onCluster(cluster)}`;
  return [
    {
      type: 'verdict',
      tone: 'bad',
      text: exit === Exit.refused ? 'Refused' : isIncomplete ? 'Incomplete' : 'Failed',
      subject,
    },
    message(error),
    section('What to do', [message(remedy)]),
  ];
}
