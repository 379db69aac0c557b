/** Whether the user asked for a secret value to change, told by where the live value and the next one come from. */

import { isDeepStrictEqual } from 'node:util';
import type { Rerendered } from '../../helm/charts/chart-source.js';
import { currentRevision } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { drawsAtRandom, drawsOnlySalt, drawsPasswords } from '../../helm/releases/stored-chart.js';
import {
  hasHash,
  isRegenerated,
  isRehashed,
  isSameDraw,
  isSettings,
  passwordsOf,
} from '../../objects/apps/secret-values.js';
import { nameOf, refOf } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { warning } from '../../util/findings.js';
import { asMap, dig } from '../../util/json.js';
import { givesValue, isSpelling, leavesOf, lostInputs, passwordsOfChart, type Unasked } from './given-values.js';
import { lastWriters } from './rotated-values.js';
import type { RunFacts } from './run-facts.js';
import type { ChangedSecrets, SecretChange } from './secret-changes.js';

export function unaskedBy(
  change: SecretChange,
  { holder, changes }: ChangedSecrets,
  run: RunFacts,
): Unasked | undefined {
  const { live, valueIn } = change;
  const from = currentRevision(run.history);
  const renderAgain = () => run.source.rerender(from, 'again');
  // Only our own render shows what the real run will have.
  const next = run.source.lacksLookup ? valueIn(renderAgain()?.objects ?? []) : change.next;
  if (next === live || (run.source.lacksLookup && next === undefined)) return undefined;
  if (isRegenerated(change, changes, false)) return undefined;

  const writers = lastWriters(run.history, holder);
  const stored = writers.map((revision) => valueIn([...revision.objects, ...revision.hooks]));
  const writer = writers[stored.indexOf(live)];
  if (!writer && writers.length > 0) {
    const isOld = (old: string | undefined) => old && next !== undefined && bringsBack(next, old, live);
    if (next === undefined || stored.some(isOld)) return { by: 'rotation' };
    // The chart has had no value there, so only one that the user gives is meant to replace the live one.
    if (!stored.some(Boolean) && !givesValue(renderAgain()?.values, next)) return { by: 'rotation' };
  }

  const again = renderAgain();
  if (!again) return writer && next !== undefined ? byStoredChart({ ...change, next }, writer, holder, run) : undefined;
  const source = writer ?? from;
  const lost = source && lostInputs({ ...change, next }, source, again, run);
  if (lost) return lost;
  if (next === undefined && writer && isSameInput(writer, again) && drawsAtRandom(writer, holder))
    return { by: 'install' };

  const drawn = valueIn(again.objects);
  if (
    drawn === undefined ||
    (drawn === next && !run.source.lacksLookup) ||
    isRegenerated(change, changes, Boolean(writer))
  )
    return undefined;
  // Two renders of our own differ by chance alone. Helm's may have another revision number, or pass a post-renderer.
  const third = valueIn(run.source.rerender(from, 'once more')?.objects ?? []);
  if (third === undefined || third === drawn || (writer && drawsOnlySalt(writer, holder, again.chart)))
    return undefined;
  // A hash hides whether its password is random too, unless that is one of the chart's.
  const mayHideDraw = writer && hasHash(drawn) && drawsPasswords(writer, holder);
  const isSame = mayHideDraw
    ? isRehashed({ live: drawn, next: third }, passwordsOfChart(run))
    : isSameDraw(drawn, third);
  return isSame ? undefined : { by: 'random' };
}

function isSameInput({ body }: Revision, { values, chart }: Rerendered): boolean {
  return (
    isDeepStrictEqual(asMap(body.config), values) && isDeepStrictEqual(dig(body, 'chart', 'templates'), chart.templates)
  );
}

/** Whether the next value is the one from before a rotation, or has a password from then. */
function bringsBack(next: string, old: string, live: string): boolean {
  const rotated = passwordsOf(old).filter((password) => !passwordsOf(live).includes(password));
  return isSameDraw(next, old) || rotated.some((password) => passwordsOf(next).includes(password));
}

type Replaced = SecretChange & { next: string };

/** Where the chart cannot be rendered again, the one that Helm has stored tells what it can. */
function byStoredChart({ live, next }: Replaced, writer: Revision, ref: ObjectRef, run: RunFacts): Unasked | undefined {
  const { config, chart } = writer.body;
  const given = leavesOf(config).filter(({ text }) => isSpelling(text, live));
  if (given.length > 0 && givesValue(dig(chart, 'values'), next))
    return { by: 'default', values: given.map(({ path }) => path.join('.')) };
  const isRedrawn = given.length === 0 && live.length === next.length && !isSameDraw(live, next);
  if (isRedrawn && !live.startsWith('-----') && drawsAtRandom(writer, ref)) return { by: 'random' };
  if (!isSettings(live))
    run.unchecked.push(
      warning(
        'unchecked',
        `the chart cannot be rendered again here, so it is not known whether you asked for the new value in ${nameOf(ref)}`,
        { object: refOf(ref) },
      ),
    );
  return undefined;
}
