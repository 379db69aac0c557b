import { toJson } from '../model/json.js';
import { nameOf } from '../model/kubernetes.js';
import { truncate } from '../model/text.js';
import type { Changes, FieldChange } from './changes.js';
import type { ReportedObject } from './schema.js';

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

function diffLines(object: ChangedObject, dropped: boolean): string[] {
  const { action = 'none', failures = [], changes = [], liveOnly = [] } = object;
  const details = [
    ...failures.map((failure) => `! Helm will fail: ${failure}`),
    ...(object.findings ?? [])
      .filter(({ severity, code }) => severity === 'refuse' && code !== 'helm-fails')
      .map(({ message, code }) => `! ${message} [${code}]`),
    ...changes.map(changeLine),
    ...liveOnly.map(({ path, live }) => `= ${path}: ${show(live)} (live-only, stays)`),
    ...(object.restarts ? ['* its pods will restart'] : []),
  ];
  const ordinary = object.state !== 'conflict' && !dropped;
  const title = `${action === 'none' ? 'same' : action} ${nameOf(object)} (${ordinary ? object.state : object.reason})`;
  return action === 'none' && details.length === 0 && ordinary ? [] : [title, ...details.map((line) => `    ${line}`)];
}

export function diffBody(rendered: ChangedObject[], dropped: ChangedObject[]): string[] {
  return [
    ...rendered.flatMap((object) => diffLines(object, false)),
    ...dropped.flatMap((object) => diffLines(object, true)),
  ];
}
