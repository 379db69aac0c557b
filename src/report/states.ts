/** What the views know about the words that a report has for states. */

export type Tone = 'good' | 'warn' | 'bad';

/** For each command that writes: an object's state after that write, and before it. */
const WRITES = [
  { done: 'adopted', pending: 'adoptable' },
  { done: 'restored', pending: 'restorable' },
  { done: 'unguarded', pending: 'guarded' },
  { done: 'locked', pending: 'lockable' },
  { done: 'unlocked', pending: 'locked' },
  { done: 'renamed', pending: 'renamable' },
  { done: 'disowned', pending: 'disownable' },
  { done: 'repaired', pending: 'repairable' },
];

/** The write whose two states this summary counts. */
export function writeOf(summary: Record<string, number>) {
  return WRITES.find(({ done, pending }) => done in summary && pending in summary);
}

const WORDS: Record<Tone, string[]> = {
  good: [...WRITES.map(({ done }) => done), ...'helm ok passed kept create +'.split(' ')],
  warn: [
    ...WRITES.map(({ pending }) => pending),
    ...'warn unmanaged unreadable unmarked unfinished differs update replace run restart pruned ~'.split(' '),
  ],
  bad: 'refuse refused conflict blocked failed lost contested missing orphaned stuck delete - !'.split(' '),
};

/** The colour of a state or a mark, on a terminal and in HTML. */
export function toneOf(word: string): Tone | undefined {
  return (['good', 'warn', 'bad'] as const).find((tone) => WORDS[tone].includes(word));
}
