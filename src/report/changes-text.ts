import { toJson } from '../model/json.js';
import { nameOf } from '../model/kubernetes.js';
import { truncate } from '../model/text.js';
import type { DiffObject, DiffReport, FieldChange } from './changes.js';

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

function diffLines(object: DiffObject, dropped: boolean): string[] {
  const details = [
    ...object.failures.map((failure) => `! Helm will fail: ${failure}`),
    ...(object.findings ?? [])
      .filter(({ severity, code }) => severity === 'refuse' && code !== 'helm-fails')
      .map(({ message, code }) => `! ${message} [${code}]`),
    ...object.changes.map(changeLine),
    ...object.liveOnly.map(({ path, live }) => `= ${path}: ${show(live)} (live-only, stays)`),
    ...(object.restarts ? ['* its pods will restart'] : []),
  ];
  const ordinary = object.state !== 'conflict' && !dropped;
  const title = `${object.action === 'none' ? 'same' : object.action} ${nameOf(object)} (${ordinary ? object.state : object.reason})`;
  return object.action === 'none' && details.length === 0 && ordinary
    ? []
    : [title, ...details.map((line) => `    ${line}`)];
}

export function diffBody({ objects, dropped }: DiffReport): string[] {
  return objects.flatMap((object) => diffLines(object, dropped?.includes(object) ?? false));
}
