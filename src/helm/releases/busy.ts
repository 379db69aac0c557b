import { describeRelease } from '../../objects/marks.js';
import { Refusal } from '../../util/errors.js';
import type { Wording } from '../../util/wording.js';
import { type History, isBusy } from './history.js';

export function repairCommand(wording: Wording, { release }: History): string {
  return wording.ours('repair', release.name, '-n', release.namespace);
}

export function repairAdvice(wording: Wording, history: History): string {
  const first = isBusy(history)
    ? 'If Helm is still at work, wait for it. Otherwise mend the history'
    : 'Mend the history';
  return `${first}, which changes no other object:\n  ${repairCommand(wording, history)}`;
}

/** Call this before any write of a run that will edit the history. */
export function refuseIfBusy(wording: Wording, history: History): void {
  if (!isBusy(history)) return;
  const { name, namespace } = history.release;
  const leave =
    history.latest.status === 'uninstalling'
      ? `\nOr, to remove the release and keep its objects:\n  ${wording.ours('disown', name, '-n', namespace)}`
      : '';
  throw new Refusal(
    `${describeRelease(history.release)} is ${history.latest.status}, so its history cannot be edited. Nothing was changed.`,
    repairAdvice(wording, history) + leave,
  );
}
