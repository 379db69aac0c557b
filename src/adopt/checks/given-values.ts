/** Which of the values that the user gave a release a live secret value is made of, and whether this run still has them. */

import type { Rerendered } from '../../helm/charts/chart-source.js';
import { currentRevision } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { dataOf, hasHash, isSameDraw, isSettings, passwordsOf } from '../../objects/apps/secret-values.js';
import { isSecret } from '../../objects/kubernetes.js';
import { isCredentialName } from '../../objects/secrets/password-text.js';
import { unique } from '../../util/collections.js';
import { dig } from '../../util/json.js';
import { contentAfter } from './outlook.js';
import type { RunFacts } from './run-facts.js';
import type { SecretChange } from './secret-changes.js';

export type Unasked =
  | { by: 'rotation' | 'random' | 'install' }
  /** `values` are the paths of those that the release had, and that this run lacks, or its chart ignores. */
  | { by: 'default' | 'ignored'; values: string[] };

interface Leaf {
  path: string[];
  text: string;
}

export function leavesOf(values: unknown, path: string[] = []): Leaf[] {
  if (typeof values !== 'object' || values === null) return [{ path, text: String(values ?? '') }];
  return Object.entries(values).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
}

export const isSpelling = (text: string, value: string) =>
  text !== '' && (text === value || text === Buffer.from(value).toString('base64'));

export function givesValue(values: unknown, value: string): boolean {
  return leavesOf(values).some(({ text }) => isSpelling(text, value));
}

const SWITCH_OR_COUNT = /^(?:true|false|\d{1,5})$/;
const HOST_OR_PATH = /^(?:[a-z\d-]+(?:\.[a-z\d-]+)+(?::\d+)?|\/.*)$/;

/** A part of a URL or a file is secret by its name, its place or its looks. To leave another part out asks for its default. */
function isSecretPart({ path, text }: Leaf, value: string): boolean {
  const isToken = (word: string) => word.length >= 8 && /[a-z]/i.test(word) && /\d|[a-z][A-Z]/.test(word);
  const words = text.includes('://') ? text.split(/[/?&=]/).slice(3) : /\s/.test(text) ? [] : [text];
  const looksSecret = words.some((word) => isToken(word) && !HOST_OR_PATH.test(word));
  const isNamed = isCredentialName(path.at(-1) ?? '');
  return (
    !SWITCH_OR_COUNT.test(text) && (isNamed || looksSecret || passwordsOf(value).some((one) => text.includes(one)))
  );
}

function isPartOf(leaf: Leaf, value: string): boolean {
  if (isSpelling(leaf.text, value) && !SWITCH_OR_COUNT.test(leaf.text))
    return !isSettings(value) || isSecretPart(leaf, value);
  return leaf.text !== '' && value.includes(leaf.text) && isSecretPart(leaf, value);
}

/** `writer` is the revision that wrote the live value, and `again` our own render of this run. */
export function lostInputs(
  { live, next, valueIn, isExternal }: SecretChange,
  writer: Revision,
  again: Rerendered,
  run: RunFacts,
): Unasked | undefined {
  const { config } = writer.body;
  const textAt = (values: unknown, { path }: Leaf) => String(dig(values, ...path) ?? '');
  const fresh = leavesOf(again.values).filter((leaf) => leaf.text !== textAt(config, leaf));
  const passwords = passwordsOf(next ?? '').filter((password) => !live.includes(password));
  // A new name beside a default password is no rotation.
  const isGiven =
    passwords.length > 0
      ? passwords.every((password) => fresh.some(({ text }) => text.includes(password) || isSpelling(text, next ?? '')))
      : fresh.some((leaf) => next && isPartOf(leaf, next) && !live.includes(leaf.text));
  if (isExternal || isGiven) return undefined;

  const had = leavesOf(config).filter(({ text }) => text);
  const gone = had.filter(
    (leaf) => isPartOf(leaf, live) && !(next && (next.includes(leaf.text) || isSpelling(leaf.text, next))),
  );
  // An empty value is what a variable gives that nobody has set.
  const missing = had.filter((leaf) => textAt(again.values, leaf) === '');
  const unasked = (by: 'default' | 'ignored', leaves: Leaf[]): Unasked | undefined =>
    leaves.length > 0 ? { by, values: leaves.map(({ path }) => path.join('.')) } : undefined;
  const forgotten = gone.filter((leaf) => missing.includes(leaf));
  if (next !== undefined && gone.length > 0) {
    const ignored = gone.filter((leaf) => textAt(again.values, leaf) === leaf.text && isSecretPart(leaf, live));
    // Where the same text stood twice and one of them has changed, that one is the rotation.
    if (gone.length > forgotten.length + ignored.length && forgotten.length === 0) return undefined;
    return unasked('default', forgotten) ?? unasked('ignored', ignored);
  }

  // To leave out a whole block of values is the usual way to switch a feature off.
  const parentOf = ({ path }: Leaf) => String(path.slice(0, -1));
  const isAlone = (leaf: Leaf) =>
    missing.every((other) => forgotten.includes(other) || parentOf(other) !== parentOf(leaf));
  const isOpaque = /^[\w+/=$.:-]+$/.test(live) && !live.includes('://');
  const suspects =
    next === undefined
      ? forgotten.filter((leaf) => isAlone(leaf) && isSecretPart(leaf, live))
      : missing.filter(
          (leaf) =>
            isSecretPart(leaf, live) || (isOpaque && !live.includes(leaf.text) && !SWITCH_OR_COUNT.test(leaf.text)),
        );
  if (suspects.length === 0) return undefined;
  // A render that has the values back shows whether they are the cause, whatever the chart does to them.
  const restored = valueIn(run.source.rerender(writer, 'with its values too')?.objects ?? []);
  const isCause = restored !== undefined && restored !== valueIn(again.objects) && isSameDraw(restored, live);
  return isCause && !(hasHash(live) && !suspects.some((leaf) => isSecretPart(leaf, live)))
    ? unasked('default', suspects)
    : undefined;
}

const MOST_GUESSES = 30;

/** What the chart may have hashed. */
export function passwordsOfChart(run: RunFacts): string[] {
  const rendered = run.objects.filter(isSecret).flatMap((secret) => [...dataOf(contentAfter(secret))]);
  const again = run.source.rerender(currentRevision(run.history), 'again');
  const values = leavesOf([again?.values, again?.chart.values]).map(
    ({ path, text }) => [path.at(-1) ?? '', text] as const,
  );
  const named = [...values, ...rendered].filter(([name, text]) => isCredentialName(name) && /^.{1,72}$/.test(text));
  return unique(named.map(([, text]) => text)).slice(0, MOST_GUESSES);
}
