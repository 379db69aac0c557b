import { dataOf, hasHash, isRehashed, lostAtAdoption, ownValues } from '../apps/secret-values.js';
import { groupBy, unique } from '../model/collections.js';
import { dig, toJson } from '../model/json.js';
import { isSecret } from '../model/kubernetes.js';
import { isCredentialName } from '../model/password-text.js';
import { some } from '../model/text.js';
import { currentRevision } from '../releases/history.js';
import { keepRunning } from './advice.js';
import type { Check } from './check.js';
import type { CheckedObject, RunFacts } from './facts.js';
import { protectedOwner } from './loses-adopted.js';
import { contentAfter, isAdoptedNow, isWritten } from './outlook.js';
import { effectOn } from './pod-changes.js';
import { rotatedValues } from './rotated-values.js';
import type { ChangedSecrets, SecretChange } from './secret-changes.js';
import { changedKeys, secretChanges } from './secret-changes.js';
import type { Unasked } from './secret-origin.js';
import { lastWriters, leavesOf, unaskedBy } from './secret-origin.js';

/** `replaced` and `removed` are a Secret's keys, or the places of passwords in another object. */
type Overwrite = { replaced: string[]; removed: string[]; unasked?: Unasked | undefined; canSkip?: boolean };

export const secretOverwrite: Check<'secret-overwrite', Overwrite> = {
  code: 'secret-overwrite',
  severity: 'refuse',
  rule: {
    // This part needs no request, so it is also checked again when the Secret changes under our stamp.
    rendered(object, run) {
      const effect = isJudgedAlone(object, run) ? effectOn(object) : undefined;
      return effect ? overwriteOf(object, lostAtAdoption(changedKeys(object, effect.before)), run) : [];
    },
    async release(run) {
      const subjects = (await secretChanges(run)).filter(({ object }) => !(object.live && isJudgedAlone(object, run)));
      const found = subjects.map(async (subject) =>
        (await overwritesIn(subject, run)).map((one): [CheckedObject, Overwrite] => [subject.object, one]),
      );
      return (await Promise.all(found)).flat();
    },
    async deleted(object, run) {
      const live = isSecret(object) && !protectedOwner(object, object.live.metadata, run) && (await run.read(object));
      const rotated = live ? rotatedValues(object, live, undefined, run.history) : [];
      // After a deploy, a rollback brings back each value that a revision has.
      const stored = lastWriters(run.history, object).flatMap((revision) =>
        revision.copiesOf(object).flatMap((copy) => [...ownValues(object, copy.content()).values()]),
      );
      const removed = [...rotated].filter(([, value]) => run.goesBack || !stored.includes(value)).map(([key]) => key);
      return removed.length > 0 ? [{ replaced: [], removed, unasked: { by: 'rotation' } }] : [];
    },
  },
  message({ replaced, removed, unasked }) {
    const losses = [
      replaced.length > 0 && `overwrite the live value of ${some(replaced)}`,
      removed.length > 0 && `remove the live value of ${some(removed)}`,
    ];
    return `Helm would ${losses.filter(Boolean).join(' and ')}, ${sayWhy(unasked)}`;
  },
  remedy({ unasked, canSkip }, refused) {
    if (unasked?.by === 'default')
      return [
        {
          text: "Give that value again, or keep the release's values with Helm's:",
          paste: ['--reset-then-reuse-values'],
        },
      ];
    if (refused.objects.every(({ reason }) => reason.code === 'dropped')) return [keepRunning(refused)];
    const text = `To keep the live values, give them to the chart${unasked ? ', or have it read them with lookup' : ''}`;
    return [
      canSkip
        ? { text: `${text}, or leave the Secret out of the release with:`, paste: [refused.each('skip')] }
        : { text: `${text}.` },
    ];
  },
  allowWhen: 'where the new value is meant to replace the live one',
};

function sayWhy(unasked: Unasked | undefined): string {
  if (unasked?.by === 'default') return `because this run no longer gives the value ${some(unasked.values)}`;
  if (unasked?.by === 'random') return 'because the chart draws a new one at random each time';
  return unasked ? 'which was set outside Helm, and may be the only copy' : 'which may be the only copy';
}

/** A Secret with the release's marks and in none of its revisions was restored without them, and is adopted too. */
function isJudgedAlone(object: CheckedObject, run: RunFacts): boolean {
  const adopts = isSecret(object) && isWritten(object) && (isAdoptedNow(object, run) || run.keepsSecrets);
  return adopts && !run.lacksLookup && ![...dataOf(effectOn(object)?.before).values()].some(hasHash);
}

async function overwritesIn(subject: ChangedSecrets, run: RunFacts): Promise<Overwrite[]> {
  const { object, adopts, changes } = subject;
  if (run.goesBack) {
    const effect = effectOn(object);
    const rotated = effect && rotatedValues(object, effect.write.live, effect.after, run.history);
    return overwriteOf(
      object,
      changes.filter(({ place }) => rotated?.has(place)),
      run,
      { by: 'rotation' },
    );
  }
  if (adopts) {
    // Only our own render shows what the real run will have.
    const real = run.lacksLookup && ((await run.rerender?.(currentRevision(run.history), 'again'))?.objects ?? []);
    const seen = real ? changes.map((change) => ({ ...change, next: change.valueIn(real) ?? change.live })) : changes;
    const lost = lostAtAdoption(seen);
    const passwords = lost.some(({ live }) => hasHash(live)) ? await passwordsOfChart(run) : [];
    return overwriteOf(
      object,
      lost.filter((change) => !isRehashed(change, passwords)),
      run,
    );
  }
  const judged = await Promise.all(
    changes.map(async (change) => ({ ...change, unasked: await unaskedBy(change, subject, run) })),
  );
  return groupBy(
    judged.filter(({ unasked }) => unasked),
    ({ unasked }) => toJson(unasked),
  ).flatMap((same) => overwriteOf(object, same, run, same[0].unasked));
}

const MOST_GUESSES = 30;

/** What the chart may have hashed. */
async function passwordsOfChart(run: RunFacts): Promise<string[]> {
  const rendered = run.objects.filter(isSecret).flatMap((secret) => [...dataOf(contentAfter(secret))]);
  const { config, chart } = await run.storedRelease();
  const given = config ?? (await run.rerender?.(currentRevision(run.history), 'again'))?.values;
  const values = leavesOf([given, dig(chart, 'values')]).map(({ path, text }) => [path.at(-1) ?? '', text] as const);
  const named = [...values, ...rendered].filter(([name, text]) => isCredentialName(name) && /^.{1,72}$/.test(text));
  return unique(named.map(([, text]) => text)).slice(0, MOST_GUESSES);
}

function overwriteOf(object: CheckedObject, lost: SecretChange[], run: RunFacts, unasked?: Unasked): Overwrite[] {
  const places = (stays: boolean) =>
    lost.filter(({ next }) => (next !== undefined) === stays).map(({ place }) => place);
  const [replaced, removed] = [places(true), run.mayLoseFields(object) ? [] : places(false)];
  const canSkip = isSecret(object) && object.live !== undefined && (isWritten(object) || run.canSkipHooks);
  return replaced.length + removed.length > 0 ? [{ replaced, removed, unasked, canSkip }] : [];
}
