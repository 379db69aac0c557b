import { type EventType, load, type State } from 'js-yaml';

type Listener = (event: EventType, state: State) => void;

/** Go ends a line at these too. It reads U+0085 as "\n", and keeps the other two in a value as they are. */
export const UNICODE_BREAK = /[\u0085\u2028\u2029]/g;
const SEPARATOR = /[\u2028\u2029]/;
const BREAK = /\r\n?|[\n\u0085\u2028\u2029]/g;
const BLANKS = /[ \t\r\n\u0085\u2028\u2029]+/g;
/** Space, comments, an anchor and a tag. */
const BEFORE_SCALAR = /(?:\s+|#.*|[&!]\S*)*/y;

/** A parser listener for `original` with "\n" in place of each Unicode break. It puts those back into the values. */
export function keepUnicodeBreaks(original: string): Listener {
  const opened: number[] = [];
  return (event, state) => {
    if (event === 'open') {
      opened.push(state.position);
      return;
    }
    const from = opened.pop() ?? 0;
    if (state.kind !== 'scalar' || typeof state.result !== 'string') return;
    BEFORE_SCALAR.lastIndex = from;
    BEFORE_SCALAR.test(state.input);
    const source = original.slice(BEFORE_SCALAR.lastIndex, state.position);
    if (SEPARATOR.test(source))
      state.result = /^[|>]/.test(source) ? block(source, state.result) : flow(source.trimEnd());
  };
}

function breaksIn(blanks: string): string[] {
  return (blanks.match(BREAK) ?? []).map((each) => (SEPARATOR.test(each) ? each : '\n'));
}

/** Only a "\n" is folded. */
function flow(source: string): string {
  const fold = (blanks: string) => {
    const breaks = breaksIn(blanks).join('');
    return breaks === '' ? blanks : breaks.replace(/^\n/, '') || ' ';
  };
  if (source.startsWith('"')) return String(load(source.replace(BLANKS, (all) => fold(all).replaceAll('\n', '\\n'))));
  if (source.startsWith("'")) return source.slice(1, -1).replaceAll("''", "'").replace(BLANKS, fold);
  return source.replace(BLANKS, fold);
}

/** A block's words are those of its source, so each gap between them takes its breaks from the same gap there. */
function block(source: string, value: string): string {
  const body = source.replace(/^[^\r\n\u0085\u2028\u2029]*(?:\r\n|[\s\u0085])/, '');
  // The leading space gives both a gap before the first word.
  const gaps = (` ${body}`.match(BLANKS) ?? []).map(breaksIn);
  let index = 0;
  const restore = (gap: string, at: number) => {
    const breaks = gaps[index++] ?? [];
    const folded = at + gap.length <= value.length && breaksIn(gap).length < breaks.length;
    if (folded && breaks[0] === '\n') breaks.shift();
    const unfolded = folded && breaksIn(gap).length < breaks.length ? gap.replace(/ $|(?=\n)/, '\n') : gap;
    let next = 0;
    return unfolded.replaceAll('\n', () => breaks[next++] ?? '\n');
  };
  return ` ${value}`.replace(BLANKS, restore).slice(1);
}

/** Cheap to test, and true of every text with a key that is a float. */
export const FLOAT_KEY = /(?<![\w.])[\d.][\d._]*(?:[eE][-+]?\d+)?[ \t]*:(?![^\s,}])/;

/** A parser listener that names a key such as `100000000.0` as Go does: the shortest form of a 32-bit float. */
export const nameFloatKeys: Listener = (event, state) => {
  if (event === 'open' || (state as State & { tag: string | null }).tag !== 'tag:yaml.org,2002:float') return;
  const colon = /[ \t]*:/y;
  colon.lastIndex = state.position;
  if (typeof state.result === 'number' && colon.test(state.input)) state.result = shortestFloat32(state.result);
};

function shortestFloat32(value: number): string {
  const single = Math.fround(value);
  if (!Number.isFinite(single)) return single > 0 ? '.inf' : '-.inf';
  let digits = 1;
  while (Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  const shortest = Number(single.toPrecision(digits));
  const exponent = Number(shortest.toExponential().split('e')[1]);
  return exponent < -4 || exponent >= 6 ? shortest.toExponential().replace(/(?<=e[-+])\d$/, '0$&') : String(shortest);
}
