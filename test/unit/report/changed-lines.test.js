import { changedLines } from '../../../src/report/changed-lines.ts';
import { tableOf } from '../../support/facts.js';

const numbers = (amount, separator, prefix = '') =>
  Array.from({ length: amount }, (_, at) => prefix + at).join(separator);
const edited = (live, from, to) => ({ live, rendered: live.replace(from, to) });

tableOf(
  'the lines of a change',
  (change) => changedLines(change, 10)?.map(({ mark, text }) => (mark + text).trim()) ?? [],
  [
    [
      'far down in a file',
      edited(numbers(9000, '\n'), '8000', 'x'),
      '...',
      '7997',
      '7998',
      '7999',
      '-8000',
      '+x',
      '8001',
      '8002',
      '8003',
    ],
    ['in one very long line', edited(numbers(9000, ','), '8999', 'x'), '...', '8996,', '8997,', '8998,', '-8999', '+x'],
    ['a last line break', { live: 'a', rendered: 'a\n' }, 'a', '+'],
    ['a short text', { live: 'a', rendered: 'b' }],
    ['a new value', { rendered: 'a\nb' }],
    [
      'two unrelated files',
      { live: numbers(3000, '\n', 'a'), rendered: numbers(3000, '\n', 'b') },
      ...[
        ['-', 'a'],
        ['+', 'b'],
      ].flatMap(([mark, side]) => [
        ...numbers(5, ' ', mark + side).split(' '),
        '... and 2995 more lines: --report FILE has both texts',
      ]),
    ],
  ],
);
