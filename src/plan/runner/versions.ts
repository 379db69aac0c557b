/** Which version the workloads run after Helm has failed. */

import type { Cluster } from '../../helm/cluster.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { podsOf } from '../../kube/neighbours.js';
import { readMany } from '../../kube/read-many.js';
import { differences } from '../../objects/compare/compare.js';
import type { ObjectRef } from '../../objects/refs.js';
import { withPodLabels } from '../../objects/workloads/labels.js';
import { imagesOf, isReady } from '../../objects/workloads/pods.js';
import { rolloutProblem } from '../../objects/workloads/rollout.js';
import { podTemplateOf } from '../../objects/workloads/workloads.js';
import { groupBy } from '../../util/collections.js';
import type { JsonMap } from '../../util/json.js';
import type { ReadVersions } from '../plan.js';
import type { Writer } from './writer.js';

/** Whether each of these workloads has left its former `template`, and has rolled out. */
export async function haveRolledOut({ client }: Cluster, workloads: ReadVersions['objects']): Promise<boolean> {
  const read = await readMany(client, workloads, 'whole');
  return workloads.every((workload) => {
    const live = read.get(workload);
    return live && !hasTemplate(workload, live, workload.template) && !rolloutProblem(workload, live);
  });
}

/** Labels do not count, since a swap gives the old pods the new ones. */
function hasTemplate(ref: ObjectRef, live: JsonMap, template: JsonMap): boolean {
  return differences(withPodLabels(podTemplateOf(ref, live), {}), withPodLabels(template, {})).length === 0;
}

export async function readVersions({ cluster, execution }: Writer, { objects }: ReadVersions): Promise<void> {
  for (const [workload, live] of await readMany(cluster.client, objects, 'whole')) {
    const pods = (await podsOf(cluster, workload).catch(unlessForbidden))?.filter((pod) => isReady(pod.live));
    const isOld = hasTemplate(workload, live, workload.template);
    const problem = rolloutProblem(workload, live);
    const version = `the ${isOld ? 'old' : 'new'} version (${imagesOf(podTemplateOf(workload, live)).join(', ')})`;
    const running = groupBy(pods ?? [], (pod) => imagesOf(pod.live).join(', ')).map(
      (same) => `${same.length} of ${imagesOf(same[0].live).join(', ')}`,
    );
    const note = problem
      ? `has the template of ${version}, which has not rolled out: ${problem}${pods ? `. Ready pods: ${running.join('; ') || 'none'}` : ''}`
      : `runs ${version}`;
    execution.affected.push({ by: 'read-versions', object: workload, fields: [], note });
  }
}
