/** Which app each workload is part of. Every other object then follows the workloads. */

import { append, unique } from '../../util/collections.js';
import { asText } from '../../util/json.js';
import { nameOf } from '../kubernetes.js';
import type { Release } from '../refs.js';
import { isService, podLabelsOf } from '../workloads/workloads.js';
import type { Link, Linkable } from './links.js';
import { APP_LABELS } from './members.js';

export interface Groupable extends Linkable {
  /** The Helm release that holds it. */
  release?: Release | undefined;
}

/** `app` is `NAMESPACE/NAME`. */
export interface Placement {
  app: string;
  reason: string;
}

const RUNS_TO_AN_END = ['Job', 'CronJob', 'Pod'];

/** The labels that name an object's app, as `key=value`, from the widest to the narrowest. */
export function appLabelsOf(object: Linkable): string[] {
  const labels = { ...podLabelsOf(object, object.live), ...object.live.metadata.labels };
  return APP_LABELS.flatMap((key) => (asText(labels[key]) ? `${key}=${labels[key]}` : []));
}

export function inRelease({ namespace, name }: Release): Placement {
  return { app: `${namespace}/${name}`, reason: `is in the release ${name}` };
}

export function placeWorkloads<T extends Groupable>(workloads: T[], links: Link<T>[]): Map<T, Placement> {
  const placed = new Map<T, Placement>();
  for (const workload of workloads) {
    const [label] = appLabelsOf(workload);
    if (workload.release) placed.set(workload, inRelease(workload.release));
    else if (label)
      placed.set(workload, { app: `${workload.namespace}/${label.split('=')[1]}`, reason: `has the label ${label}` });
  }

  const [ties, tied] = [new Map<T, T[]>(), new Map<T, T[]>()];
  const isWorkload = new Set(workloads);
  for (const { from, to, by } of links) {
    const [workload, tie] = by === 'selector' ? [to, from] : [from, to];
    if (!isWorkload.has(workload) || !tie.namespace || (by === 'selector' && !isService(tie))) continue;
    append(ties, workload, tie);
    append(tied, tie, workload);
  }
  // One without a label joins the workloads behind its Service. A job also joins the one app whose configuration it reads.
  const isJob = ({ kind }: T) => RUNS_TO_AN_END.includes(kind);
  const unplaced = workloads.filter((workload) => !placed.has(workload));
  for (const workload of unplaced.toSorted((a, b) => Number(isJob(a)) - Number(isJob(b)))) {
    const joined = (ties.get(workload) ?? [])
      .filter((tie) => isService(tie) || isJob(workload))
      .flatMap((tie) => {
        const [app, ...more] = unique((tied.get(tie) ?? []).flatMap((peer) => placed.get(peer)?.app ?? []));
        return app && more.length === 0 ? [{ app, reason: `shares ${nameOf(tie)} with this app` }] : [];
      });
    const own = { app: `${workload.namespace}/${workload.name}`, reason: 'runs pods, and gives the app its name' };
    placed.set(workload, (unique(joined.map(({ app }) => app)).length === 1 && joined[0]) || own);
  }
  return placed;
}
