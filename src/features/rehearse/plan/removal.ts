import { holdsOthers, keyOf, locatedOf, type Whole } from '../../../objects/kubernetes.js';
import type { Action } from '../../../plan/action.js';
import { type WriteStage, writeStage } from '../../../plan/plan.js';
import { podQuota } from './pod-quota.js';

/** Deletes exactly these objects, each by its uid. One that fails does not hold up the others. */
export function removalStages(objects: Whole[], controllers: boolean): WriteStage[] {
  const goesLast = (object: Whole) => holdsOthers(object) || keyOf(object) === keyOf(podQuota(object.namespace));
  const isOwned = ({ live }: Whole) => Boolean(live.metadata.ownerReferences?.length);
  const contents = objects.filter((object) => !goesLast(object));
  return [
    { name: 'finalizers', actions: contents.flatMap((object) => unheld(object, controllers)) },
    // Owners go first, or their controllers would make up for what is deleted.
    { name: 'owners', actions: contents.filter((object) => !isOwned(object)).map(deletion) },
    { name: 'dependents', actions: contents.filter(isOwned).map(deletion) },
    { name: 'holders', actions: objects.filter(goesLast).map(deletion) },
  ].map(({ name, actions }) => writeStage(name, actions, { optional: true }));
}

function deletion(object: Whole): Action {
  return { type: 'delete', target: locatedOf(object), precondition: { uid: object.live.metadata.uid } };
}

/** The operators that would remove a copy's finalizers are not here. Kubernetes removes its own, if it runs. */
function unheld(object: Whole, controllers: boolean): Action[] {
  const all = object.live.metadata.finalizers ?? [];
  const finalizers = all.filter((name) => controllers && name.startsWith('kubernetes.io/'));
  if (finalizers.length === all.length) return [];
  const precondition = { uid: object.live.metadata.uid };
  return [{ type: 'patch', target: locatedOf(object), precondition, patch: { metadata: { finalizers } } }];
}
