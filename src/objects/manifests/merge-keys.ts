import type { EventType, State } from 'js-yaml';
import { asMap, isMap, type JsonMap } from '../../util/json.js';

const MERGE = Symbol('<<');

/**
 * A parser listener that gives `<<` the meaning it has in Go: its keys replace those written before it. In the YAML
 * specification, and so in the parser, a mapping's own keys win wherever they stand.
 */
export function mergeInOrder(): (event: EventType, state: State) => void {
  /** For each open node, its children from the first `<<` on. */
  const open: (unknown[] | undefined)[] = [];
  return (event, state) => {
    if (event === 'open') {
      open.push(undefined);
      return;
    }
    const children = open.pop();
    if (children && state.kind === 'mapping' && isMap(state.result)) replay(state.result, children);
    const isMerge = (state as State & { tag: string | null }).tag === 'tag:yaml.org,2002:merge';
    const siblings = open.at(-1);
    if (siblings) siblings.push(isMerge && siblings.length % 2 === 0 ? MERGE : state.result);
    else if (isMerge && open.length > 0) open[open.length - 1] = [MERGE];
  };
}

/** The parser has made every key already, so only the values change. */
function replay(mapping: JsonMap, children: unknown[]): void {
  const set = (key: string, value: unknown) => {
    if (Object.hasOwn(mapping, key)) mapping[key] = value;
  };
  for (let at = 0; at + 1 < children.length; at += 2) {
    const [key, value] = [children[at], children[at + 1]];
    if (key !== MERGE) {
      if (typeof key !== 'object') set(String(key), value);
      continue;
    }
    // Within one `<<: [a, b]`, the first wins.
    for (const source of [value].flat().reverse()) {
      for (const [name, field] of Object.entries(asMap(source))) set(name, field);
    }
  }
}
