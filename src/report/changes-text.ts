import { nameOf } from '../objects/kubernetes.js';
import { toJson } from '../util/json.js';
import { truncate } from '../util/text.js';
import { type Item, item, list, type MaybeBlock } from './blocks.js';
import { changedLines } from './changed-lines.js';
import type { ChangedObject, FieldChange } from './changes.js';
import { byField } from './item-fields.js';
import type { Brevity } from './text.js';

const INSET = 4;

const show = (value: unknown) => truncate(toJson(value), 200);

function changeLine({ path, live, rendered }: FieldChange): Item {
  if (live === undefined) return item('+', `${path}: ${show(rendered)}`);
  if (rendered === undefined) return item('-', `${path}: ${show(live)}`);
  const [before, after] = [toJson(live), toJson(rendered)];
  // Of two long texts, show the part where they differ.
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const from = (text: string) => truncate(same > 120 ? `...${text.slice(same - 40)}` : text, 200);
  return item('~', `${path}: ${from(before)} -> ${from(after)}`);
}

function withLines(change: FieldChange): Item {
  const lines = changedLines(change);
  if (!lines) return changeLine(change);
  const under = lines.map(({ mark, text }) => item(mark, text));
  return item('~', `${change.path}:`, under, INSET);
}

/** A pipe keeps the one line of each change, which scripts may read, and has the item's fields under it. */
function fieldLines(changes: FieldChange[], say: (change: FieldChange) => Item, brevity: Brevity): Item[] {
  return byField(changes).flatMap((parts, index) => {
    const whole = changes[index] as FieldChange;
    if (brevity === 'folded' || parts[0] === whole) return parts.map(say);
    return { ...say(whole), under: parts.map(say), inset: INSET };
  });
}

const staysLine = ({ path, live }: FieldChange) => item('=', `${path}: ${show(live)} (live-only, stays)`);

/** What happens to one object, unless there is nothing to say. */
export function diffOf(object: ChangedObject, dropped: boolean, brevity: Brevity): Item | undefined {
  const { action = 'none', failures = [], changes = [], liveOnly = [] } = object;
  const details = [
    ...failures.map((failure) => item('!', `Helm will fail: ${failure}`)),
    ...(object.findings ?? [])
      .filter(({ severity, code }) => severity === 'refuse' && code !== 'helm-fails')
      .map(({ message, code }) => item('!', `${message} [${code}]`)),
    ...(action === 'replace' ? [item('!', 'it is deleted, and created again')] : []),
    ...fieldLines(changes, withLines, brevity),
    ...fieldLines(liveOnly, staysLine, brevity),
    ...(object.restarts ? [item('*', 'its pods will restart')] : []),
  ];
  const ordinary = object.state !== 'conflict' && !dropped;
  if (action === 'none' && details.length === 0 && ordinary) return undefined;
  const title = `${nameOf(object)} (${ordinary && action !== 'run' ? object.state : object.reason})`;
  return item(action === 'none' ? 'same' : action, title, details, INSET);
}

export function diffBody(rendered: ChangedObject[], dropped: ChangedObject[], brevity: Brevity): MaybeBlock {
  return list([
    ...rendered.map((object) => diffOf(object, false, brevity)),
    ...dropped.map((object) => diffOf(object, true, brevity)),
  ]);
}
