import { containersOf, isWorkload, programOf } from '../compare/workloads.js';
import { asList, dig } from '../model/json.js';
import { groupOf } from '../model/kubernetes.js';
import { markedRelease } from '../model/marks.js';
import { namedRelease, type Policy } from '../ownership/classify.js';
import type { ObjectRef } from '../report/schema.js';
import type { Neighbour } from './selector-merge.js';

function isIngress({ apiVersion, kind }: ObjectRef): boolean {
  return kind === 'Ingress' && groupOf(apiVersion) === 'networking.k8s.io';
}

/** A second copy of these does harm. A Job or a bare Pod beside another is usual. */
export function mayHaveTwin(ref: ObjectRef): boolean {
  return isIngress(ref) || (isWorkload(ref) && !['Job', 'Pod', 'PodTemplate'].includes(ref.kind));
}

/** Whether a live object of the same kind looks like the one that Helm will create. */
export function isTwin(ref: ObjectRef, rendered: unknown, { live }: Neighbour, policy: Policy): boolean {
  if (live.metadata.deletionTimestamp) return false;
  if (isIngress(ref)) return routesOf(rendered).some((route) => routesOf(live).includes(route));
  // Two releases of one chart are two things on purpose, and so are an operator's children.
  const marked = markedRelease(live.metadata);
  const isOthers = marked.name !== undefined && marked.name !== policy.release.name && !namedRelease(marked, policy);
  if (isOthers || live.metadata.ownerReferences?.some(({ controller }) => controller)) return false;
  const [wanted = [], running = []] = [rendered, live].map((object) => containersOf(ref, object).map(programOf));
  // Only a main container counts on at least one side: unrelated workloads share sidecars.
  return running.includes(wanted[0] ?? '') || wanted.includes(running[0] ?? '');
}

function routesOf(ingress: unknown): string[] {
  return asList(dig(ingress, 'spec', 'rules')).flatMap((rule) => {
    const paths = asList(dig(rule, 'http', 'paths')).map((path) => dig(path, 'path') ?? '/');
    return (paths.length > 0 ? paths : ['/']).map((path) => `${dig(rule, 'host') ?? ''} ${path}`);
  });
}
