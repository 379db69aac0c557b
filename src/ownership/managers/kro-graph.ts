/** What a ResourceGraphDefinition says about one object of one instance. All instances of a kind share that graph. */

import type { LiveObject } from '../../objects/kubernetes.js';
import { reader, text, type View } from '../../objects/shape.js';
import { statusOf } from '../../objects/typed.js';
import { dig, tryParseJson } from '../../util/json.js';
import { patching, refOfResource } from './commands.js';
import type { Command, HeldObject } from './manager.js';

const NODE = { id: text, includeWhen: [text], template: { kind: text, metadata: { name: text } } };
const graphSpec = reader({ resources: [NODE] }, 'spec');

export interface GraphNode {
  id: string;
  index: number;
  spec: View<typeof NODE>;
}

function nodesOf(graph: LiveObject): GraphNode[] {
  return (graphSpec(graph).resources ?? []).map((spec, index) => ({ id: String(spec.id), index, spec }));
}

const conditionsOf = ({ spec }: GraphNode) => spec.includeWhen ?? [];

/** The nodes that may make this object, and that no `includeWhen` is known to leave out of this instance. */
export function nodesMaking(graph: LiveObject, instance: LiveObject, object: HeldObject): GraphNode[] {
  const id = object.bookkeeping['kro.run/node-id'];
  const nodes = nodesOf(graph);
  const ofKind = nodes.filter(({ spec }) => spec.template?.kind === object.kind);
  const nameIn = ({ spec }: GraphNode) => spec.template?.metadata?.name ?? '';
  const labelled = ofKind.filter((node) => node.id === id);
  // A node may have got another id since. Without the label, any name that is computed could be this object's.
  const making =
    labelled.length > 0
      ? labelled
      : ofKind.filter(
          (node) => nameIn(node) === object.name || (!id && object.isMarked && nameIn(node).includes('${')),
        );
  return making.filter((node) => !isExcluded(node, instance));
}

export function isUnconditional(node: GraphNode): boolean {
  return conditionsOf(node).length === 0;
}

export function isCollection({ spec }: GraphNode): boolean {
  return 'forEach' in spec;
}

/** kro leaves out, and so prunes, every node that refers to one that is left out. These would go unasked. */
export function dependentsOf(graph: LiveObject, instance: LiveObject, object: HeldObject): string[] {
  const id = object.bookkeeping['kro.run/node-id'];
  if (!id || !/^\w+$/.test(id)) return [];
  const reference = new RegExp(`\\$\\{(?:[^}]*[^\\w."'}])?${id}[.[?]`);
  return nodesOf(graph)
    .filter((node) => node.id !== id && reference.test(JSON.stringify(node.spec)) && !isExcluded(node, instance))
    .map((node) => node.id);
}

/** Until it is, kro goes on with the graph as it was before the edit. */
export function isReady(graph: LiveObject): boolean {
  return (statusOf(graph).conditions ?? []).some(
    ({ type, status, observedGeneration }) =>
      type === 'Ready' && status === 'True' && observedGeneration === graph.metadata.generation,
  );
}

/** The `includeWhen` that holds for every instance but this one. */
export function allBut({ metadata: { name, namespace } }: LiveObject): string {
  const terms = Object.entries({ name, namespace }).filter(([, value]) => value);
  return `\${${terms.map(([key, value]) => `schema.metadata.${key} != "${value}"`).join(' || ')}}`;
}

export function excluding(graph: LiveObject, instance: LiveObject, node: GraphNode): Command {
  const path = `/spec/resources/${node.index}`;
  const added = isUnconditional(node)
    ? { path: `${path}/includeWhen`, value: [allBut(instance)] }
    : { path: `${path}/includeWhen/-`, value: allBut(instance) };
  return patching(refOfResource(graph), [
    { op: 'test', path: `${path}/id`, value: node.id },
    { op: 'add', ...added },
  ]);
}

/** We know only the plainest CEL: fields of the instance, compared with a literal. Anything else may be true. */
function isExcluded(node: GraphNode, instance: LiveObject): boolean {
  const isFalse = (term: string) => {
    const [, not, path, operator, literal] = /^(!?)schema\.([\w.]+)(?: *([!=]=) *(.+))?$/.exec(term) ?? [];
    const value = path && dig(instance, ...path.split('.'));
    if (!operator) return term === 'false' || value === Boolean(not);
    const other = tryParseJson(String(literal).replace(/^'([^'"]*)'$/, '"$1"'));
    return !not && value !== undefined && other !== undefined && (value === other) === (operator === '!=');
  };
  return conditionsOf(node).some((condition) =>
    /^\$\{(.*)\}$/s
      .exec(condition.trim())?.[1]
      ?.split('||')
      .every((term) => isFalse(term.trim())),
  );
}
