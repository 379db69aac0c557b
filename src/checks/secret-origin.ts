/** Whether the user asked for a secret value to change, told by where the live value and the next one come from. */

import { isRegenerated, isSameDraw, isSettings, passwordsOf } from '../apps/secret-values.js';
import type { Rendered } from '../manifests/objects.js';
import type { JsonMap } from '../model/json.js';
import { dig } from '../model/json.js';
import { nameOf } from '../model/kubernetes.js';
import { isCredentialName } from '../model/password-text.js';
import type { ObjectRef } from '../model/refs.js';
import type { History } from '../releases/history.js';
import { currentRevision, hasSucceeded } from '../releases/history.js';
import type { Revision } from '../releases/revision.js';
import { drawsAtRandom } from '../releases/stored-chart.js';
import type { RunFacts } from './facts.js';
import type { ChangedSecrets, SecretChange } from './secret-changes.js';

export type Unasked =
  | { by: 'rotation' | 'random' }
  /** `values` are the paths of those that the release had, and that this run lacks. */
  | { by: 'default'; values: string[] };

/** The revisions whose write may be what is live: the last that succeeded with the object, and any that came after. */
export function lastWriters(history: History | undefined, ref: ObjectRef): Revision[] {
  const listing = (history?.revisions ?? []).filter(({ isDamaged }) => !isDamaged);
  const last = listing.findIndex((one) => hasSucceeded(one) && (one.copiesOf(ref).length > 0 || one.hasHook(ref)));
  return last === -1 ? [] : listing.slice(0, last + 1);
}

export async function unaskedBy(
  change: SecretChange,
  { holder, changes }: ChangedSecrets,
  run: RunFacts,
): Promise<Unasked | undefined> {
  const { live, valueIn } = change;
  const from = currentRevision(run.history);
  const renderAgain = () => run.rerender?.(from, 'again');
  // Only our own render shows what the real run will have.
  const next = run.lacksLookup ? valueIn((await renderAgain())?.objects ?? []) : change.next;
  if (next === live || (run.lacksLookup && next === undefined)) return undefined;
  if (isRegenerated(change, changes, false)) return undefined;

  const writers = lastWriters(run.history, holder);
  const stored = writers.map((revision) => valueIn([...revision.objects, ...revision.hooks]));
  const writer = writers[stored.indexOf(live)];
  if (!writer && writers.length > 0) {
    const isOld = (old: string | undefined) => old && next !== undefined && bringsBack(next, old, live);
    if (next === undefined || stored.some(isOld)) return { by: 'rotation' };
    // The chart has had no value there, so only one that the user gives is meant to replace the live one.
    if (!stored.some(Boolean) && !givesValue((await renderAgain())?.values, next)) return { by: 'rotation' };
  }

  const again = await renderAgain();
  if (!again) return writer && next !== undefined ? byStoredChart({ ...change, next }, writer, holder, run) : undefined;
  const values = next === undefined ? [] : await forgottenValues({ ...change, next }, writer ?? from, again, run);
  if (values.length > 0) return { by: 'default', values };

  const drawn = valueIn(again.objects);
  if (drawn === undefined || (drawn === next && !run.lacksLookup) || isRegenerated(change, changes, Boolean(writer)))
    return undefined;
  // Two renders of our own differ by chance alone. Helm's may have another revision number, or pass a post-renderer.
  const third = valueIn((await run.rerender?.(from, 'a third time'))?.objects ?? []);
  return third !== undefined && !isSameDraw(drawn, third) ? { by: 'random' } : undefined;
}

/** Whether the next value is the one from before a rotation, or has a password from then. */
export function bringsBack(next: string, old: string, live: string): boolean {
  const rotated = passwordsOf(old).filter((password) => !passwordsOf(live).includes(password));
  return isSameDraw(next, old) || rotated.some((password) => passwordsOf(next).includes(password));
}

export function leavesOf(values: unknown, path: string[] = []): { path: string[]; text: string }[] {
  if (typeof values !== 'object' || values === null) return [{ path, text: String(values ?? '') }];
  return Object.entries(values).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
}

const isSpelling = (text: string, value: string) =>
  text !== '' && (text === value || text === Buffer.from(value).toString('base64'));

export function givesValue(values: unknown, value: string): boolean {
  return leavesOf(values).some(({ text }) => isSpelling(text, value));
}

type Replaced = SecretChange & { next: string };

/** The values without which the live value changes. A render that has them back shows that, whatever the chart does to them. */
async function forgottenValues(
  { live, next, valueIn }: Replaced,
  writer: Revision | undefined,
  again: { objects: Rendered[]; values: JsonMap },
  run: RunFacts,
): Promise<string[]> {
  const had = writer?.body.config;
  const forgotten = leavesOf(had).filter(({ path, text }) => text && dig(again.values, ...path) === undefined);
  if (forgotten.length === 0 || (givesValue(again.values, next) && !givesValue(had, next))) return [];
  const restored = valueIn((await run.rerender?.(writer, 'with its values too'))?.objects ?? []);
  if (restored === undefined || restored === valueIn(again.objects)) return [];
  const inside = forgotten.filter(
    ({ text }) => isSpelling(text, live) || (live.includes(text) && restored.includes(text) && !next.includes(text)),
  );
  const causes = inside.length === 0 && isSameDraw(restored, live) ? forgotten : inside;
  // To leave a setting out is the usual way to ask for its default.
  const isSecretValue = ({ path, text }: (typeof causes)[number]) =>
    !isSettings(live) ||
    isCredentialName(path.at(-1) ?? '') ||
    passwordsOf(live).some((password) => text.includes(password) && !next.includes(password));
  return causes.filter(isSecretValue).map(({ path }) => path.join('.'));
}

/** Where the chart cannot be rendered again, the one that Helm has stored tells what it can. */
function byStoredChart({ live, next }: Replaced, writer: Revision, ref: ObjectRef, run: RunFacts): Unasked | undefined {
  const { config, chart } = writer.body;
  const given = leavesOf(config).filter(({ text }) => isSpelling(text, live));
  if (given.length > 0 && givesValue(dig(chart, 'values'), next))
    return { by: 'default', values: given.map(({ path }) => path.join('.')) };
  const isRedrawn = given.length === 0 && live.length === next.length && !isSameDraw(live, next);
  if (isRedrawn && !live.startsWith('-----') && drawsAtRandom(writer, ref)) return { by: 'random' };
  if (!isSettings(live))
    run.warn(
      `the chart cannot be rendered again here, so it is not known whether you asked for the new value in ${nameOf(ref)}`,
    );
  return undefined;
}
