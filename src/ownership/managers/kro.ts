import { type LiveObject, nameOf } from '../../objects/kubernetes.js';
import { BOOKKEEPING, markedRelease } from '../../objects/marks.js';
import { APPLYSET } from './applyset.js';
import { annotating, kubectl, refOfResource } from './commands.js';
import { allBut, dependentsOf, excluding, isCollection, isReady, isUnconditional, nodesMaking } from './kro-graph.js';
import {
  type HeldObject,
  type Intent,
  type LiveResource,
  liveResourceIn,
  type Manager,
  type UserStep,
} from './manager.js';

const RECONCILE = 'kro.run/reconcile';
const OWNS = ['kro.run/owned', 'kro.run/instance-id', 'kro.run/instance-name'];
const KEEP_INSTANCE = 'Until then, do not resume or delete the instance';

export const kro: Manager = {
  name: 'kro',
  title: 'kro',
  labels: [...OWNS.slice(1), 'kro.run/owned=true'],
  fieldManagers: BOOKKEEPING.kro,
  implies: ['applyset'],
  bookkeeping: BOOKKEEPING.kro,
  // kro prunes by this label. But it deletes an instance's objects by their names, even while that is suspended.
  protect: () => ({ labels: { [APPLYSET]: null } }),
  deletesAnyway: true,
  letGo: `Suspend the instance first, with the annotation ${RECONCILE}=suspended. After the adoption, \`verify\` names each step that takes the object out of that instance.`,
  afterwards:
    'kro can still delete it: leave it out of this instance with includeWhen, before you resume or delete the instance',
  ownResource: {
    of({ labels = {} }) {
      const [group, kind, name, namespace = ''] = ['group', 'kind', 'name', 'namespace'].map(
        (key) => labels[`kro.run/instance-${key}`],
      );
      return group && kind && name ? { group, kind, namespace, name } : undefined;
    },
    intentFor,
    marksStop: () => 'nothing',
    definitionOf({ metadata }) {
      const name = metadata.labels?.['kro.run/resource-graph-definition-name'];
      return name ? { group: 'kro.run', kind: 'ResourceGraphDefinition', namespace: '', name } : undefined;
    },
  },
};

function intentFor({ live: instance, definition }: LiveResource, object: HeldObject): Intent {
  const graph = liveResourceIn(definition);
  const isInGraph = graph !== undefined && nodesMaking(graph.live, instance, object).some(isUnconditional);
  if (!object.isMarked && !isInGraph) return { wouldPrune: true };
  if (instance.metadata.deletionTimestamp)
    return { threat: { text: 'is being deleted, and takes the objects of its graph with it', suspend: [] } };
  const value = instance.metadata.annotations?.[RECONCILE];
  const threat = {
    text: 'takes it back at once, and deletes it with the instance or when it leaves the graph',
    suspend: [annotating(refOfResource(instance), RECONCILE, 'suspended')],
    editsSource: value !== undefined,
  };
  if (/^(?:suspended|disabled)$/i.test(value ?? ''))
    return {
      threat,
      suspendedBy: ['metadata', 'annotations', RECONCILE],
      next: leavingStep(instance, graph, object),
      wouldPrune: graph && nodesMaking(graph.live, instance, object).length === 0,
    };
  // An active instance puts the label back on whatever is in its graph, unless it is stuck on an error.
  if (object.lacks || isInGraph) return { threat };
  const unlabel = kubectl('label', object, ...OWNS.map((key) => `${key}-`));
  return { next: { text: "remove kro's labels", commands: [unlabel] }, wouldPrune: true };
}

/** A node that leaves the graph is pruned from every other instance, so the way out is a condition on the node. */
function leavingStep(instance: LiveObject, seen: LiveResource | undefined, object: HeldObject): UserStep {
  const condition = `the includeWhen ${allBut(instance)}`;
  if (!seen)
    return {
      text: `give its resource in the ResourceGraphDefinition ${condition}, and wait until that is Ready. We cannot read it. ${KEEP_INSTANCE}`,
    };
  const { live: graph, parents } = seen;
  const name = nameOf(refOfResource(graph));
  const nodes = nodesMaking(graph, instance, object);
  if (nodes.some(isCollection))
    return { text: `leave its item out of the forEach in ${name}, for this instance alone. ${KEEP_INSTANCE}` };
  if (nodes.length > 0) {
    const hasSource = parents.length > 0 || markedRelease(graph.metadata).name !== undefined;
    return {
      text: `in ${hasSource ? `the source of ${name}` : name}, give ${nodes.map(({ id }) => id).join(' or ')} ${condition}. That leaves it out of this instance alone. ${KEEP_INSTANCE}`,
      commands: hasSource || nodes.length > 1 ? [] : nodes.map((node) => excluding(graph, instance, node)),
    };
  }
  const dependents = dependentsOf(graph, instance, object);
  if (dependents.length > 0)
    return {
      text: `in ${name}, ${dependents.join(' and ')} still refers to it, so kro would delete that too. Take the reference out, or adopt that as well. ${KEEP_INSTANCE}`,
      when: 'later',
    };
  if (!isReady(graph))
    return {
      text: `wait until ${name} is Ready, or mend it: kro still has its earlier graph. ${KEEP_INSTANCE}`,
      when: 'later',
    };
  return {
    text: 'resume the instance',
    commands: [kubectl('annotate', refOfResource(instance), `${RECONCILE}-`)],
    when: 'last',
  };
}
