import { nameOf } from '../objects/kubernetes.js';
import { toJson } from '../util/json.js';
import { truncate } from '../util/text.js';
import type { Changes, FieldChange } from './changes.js';
import { byField } from './item-fields.js';
import type { ReportedObject } from './schema.js';
import type { Brevity } from './text.js';

const show = (value: unknown) => truncate(toJson(value), 200);

function changeLine({ path, live, rendered }: FieldChange): string {
  if (live === undefined) return `+ ${path}: ${show(rendered)}`;
  if (rendered === undefined) return `- ${path}: ${show(live)}`;
  const [before, after] = [toJson(live), toJson(rendered)];
  // Of two long texts, show the part where they differ.
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const from = (text: string) => truncate(same > 120 ? `...${text.slice(same - 40)}` : text, 200);
  return `~ ${path}: ${from(before)} -> ${from(after)}`;
}

export type ChangedObject = ReportedObject & Partial<Changes>;

/** A pipe keeps the one line of each change, which scripts may read, and has the item's fields under it. */
function fieldLines(changes: FieldChange[], say: (change: FieldChange) => string, brevity: Brevity): string[] {
  return byField(changes).flatMap((parts, index) => {
    const whole = changes[index] as FieldChange;
    if (brevity === 'folded' || parts[0] === whole) return parts.map(say);
    return [say(whole), ...parts.map((part) => `    ${say(part)}`)];
  });
}

const staysLine = ({ path, live }: FieldChange) => `= ${path}: ${show(live)} (live-only, stays)`;

function diffLines(object: ChangedObject, dropped: boolean, brevity: Brevity): string[] {
  const { action = 'none', failures = [], changes = [], liveOnly = [] } = object;
  const details = [
    ...failures.map((failure) => `! Helm will fail: ${failure}`),
    ...(object.findings ?? [])
      .filter(({ severity, code }) => severity === 'refuse' && code !== 'helm-fails')
      .map(({ message, code }) => `! ${message} [${code}]`),
    ...fieldLines(changes, changeLine, brevity),
    ...fieldLines(liveOnly, staysLine, brevity),
    ...(object.restarts ? ['* its pods will restart'] : []),
  ];
  const ordinary = object.state !== 'conflict' && !dropped;
  const title = `${action === 'none' ? 'same' : action} ${nameOf(object)} (${ordinary ? object.state : object.reason})`;
  return action === 'none' && details.length === 0 && ordinary ? [] : [title, ...details.map((line) => `    ${line}`)];
}

export function diffBody(rendered: ChangedObject[], dropped: ChangedObject[], brevity: Brevity): string[] {
  return [
    ...rendered.flatMap((object) => diffLines(object, false, brevity)),
    ...dropped.flatMap((object) => diffLines(object, true, brevity)),
  ];
}
