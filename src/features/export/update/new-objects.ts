/** Of what is live, tells what an earlier export lacks, and which of its charts a group belongs in. */

import { posix } from 'node:path';
import type { Group } from '../../../objects/apps/groups.js';
import { runsPods } from '../../../objects/apps/links.js';
import type { ObjectRef } from '../../../objects/refs.js';
import type { Member } from '../../../ownership/survey/live-apps.js';
import type { SplitRelease } from '../plan/helmfile.js';
import { chartNameFor } from '../plan/names.js';
import type { Selection } from '../plan/selection.js';
import { leaving } from '../plan/selection.js';
import type { Environment } from '../plan/variants.js';
import type { EarlierChart } from './earlier.js';
import { copyAmong } from './earlier.js';
import { exportedId } from './record.js';

interface Earlier {
  charts: EarlierChart[];
  exported: Set<string>;
  sites: Environment[];
}

type Selected = Selection & { group?: Group<Member>; release?: SplitRelease | undefined };

export function withoutKnown(selection: Selected, site: number, { charts, exported, sites }: Earlier): Selected {
  const isHeld = (ref: ObjectRef) =>
    // Environments in one cluster share what has no namespace.
    charts.some(({ renders }) =>
      renders.some((objects, index) => (index === site || !ref.namespace) && copyAmong(objects, ref)),
    );
  // A chart has no values for an environment that lacked its app, so the app gets another chart there.
  const installed = charts.filter(({ renders }) => renders[site]);
  const chart = selection.group ? chartOf(selection.group, site, installed) : charts[0];
  const elsewhere = (object: Member) =>
    installed.flatMap(({ folder, renders }) =>
      renders.flatMap((objects, index) => {
        const copy = index !== site && copyAmong(objects, { ...object, namespace: sites[index]?.namespace ?? '' });
        return copy && object.namespace ? posix.join(folder, copy.file) : [];
      }),
    )[0];
  const unknown = {
    ...selection,
    release: chart?.release,
    chosen: selection.chosen.filter((object) => !isHeld(object)),
    leftOut: selection.leftOut.filter(({ ownership }) => !isHeld(ownership.object)),
  };
  return leaving(unknown, (object) => {
    if (exported.has(exportedId(object, sites[site]))) return 'removed';
    const switchedOff = elsewhere(object);
    return switchedOff ? { switchedOff } : undefined;
  });
}

/** An app is where its workloads are. Any other group goes by its name, since what it holds may once have been an app's. */
function chartOf(group: Group<Member>, site: number, charts: EarlierChart[]): EarlierChart | undefined {
  const workloads = group.type === 'app' ? group.members.map(({ object }) => object).filter(runsPods) : [];
  const isNamed = ({ release }: EarlierChart) =>
    release !== undefined &&
    new RegExp(`^${chartNameFor(group.name)}${group.type === 'app' ? '' : '(?:-\\d+)?'}$`).test(release.name) &&
    (release.environments !== undefined || !group.namespace || release.namespace === group.namespace);
  return charts.find(({ renders }) => workloads.some((one) => copyAmong(renders[site], one))) ?? charts.find(isNamed);
}
