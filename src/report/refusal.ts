import { groupBy } from '../util/collections.js';
import { Refusal } from '../util/errors.js';
import { type Block, message, type Table } from './blocks.js';
import { asPlain } from './plain.js';

/** A message's first lines, and what follows them. */
type Account = [cause: string, ...details: Block[]];

declare module '../util/errors.js' {
  interface Failure {
    /** @internal The message as blocks, where it has a table for a terminal to lay out. */
    blocks?: Account;
  }
}

/** Of objects that are refused for one reason, so many are named. The report has them all. */
export const MOST_LISTED = 10;

export function refusalWith(blocks: Account, remedy: string | undefined): Refusal {
  const [cause, ...details] = blocks;
  return Object.assign(new Refusal(asPlain([message(cause), ...details]), remedy), { blocks });
}

/** Each object's name beside its reason. */
export function listReasons(reasons: (readonly [name: string, reason: string])[]): Table {
  const shown = groupBy(reasons, ([, text]) => text).flatMap((same) =>
    same.length > MOST_LISTED
      ? [...same.slice(0, MOST_LISTED - 1), [`and ${same.length - MOST_LISTED + 1} more`, 'likewise']]
      : same,
  );
  return { type: 'table', head: undefined, rows: shown.map((row) => [...row]) };
}
