import { currentRevision, type History } from '../../helm/releases/history.js';
import {
  dataOf,
  hasHash,
  isRehashed,
  isSettings,
  lostAtAdoption,
  passwordsOf,
} from '../../objects/apps/secret-values.js';
import { isSecret } from '../../objects/kubernetes.js';
import { groupBy } from '../../util/collections.js';
import { toJson } from '../../util/json.js';
import { some } from '../../util/text.js';
import { each } from '../../util/unread.js';
import { type AdoptionStep, type DroppedStep, effectOn, isWritten } from '../plan/step.js';
import { keepRunning } from './advice.js';
import type { Check } from './check.js';
import { passwordsOfChart, type Unasked } from './given-values.js';
import { lastWriters, rotatedValues } from './rotated-values.js';
import type { RunFacts } from './run-facts.js';
import {
  type ChangedSecrets,
  changedKeys,
  isNewToRelease,
  type SecretChange,
  secretChanges,
} from './secret-changes.js';
import { unaskedBy } from './secret-origin.js';

/** `replaced` and `removed` are a Secret's keys, or the places of passwords in another object. */
type Overwrite = { replaced: string[]; removed: string[]; unasked?: Unasked | undefined; canSkip?: boolean };

export const secretOverwrite: Check<'secret-overwrite', Overwrite> = {
  code: 'secret-overwrite',
  severity: 'refuse',
  rule: {
    // This part needs no request, so it is also checked again when the Secret changes under our stamp.
    rendered(object, run) {
      const effect = isJudgedAlone(object, run) ? effectOn(object) : undefined;
      return effect ? overwriteOf(object, lostAtAdoption(changedKeys(object, effect.before, effect.after)), run) : [];
    },
    release(run) {
      const subjects = secretChanges(run).filter(
        ({ object }) => 'deleted' in object || !(object.live && isJudgedAlone(object, run)),
      );
      return each(subjects, (subject) =>
        overwritesIn(subject, run).map((one): [AdoptionStep | DroppedStep, Overwrite] => [subject.object, one]),
      ).flat();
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
          text: "Give that value again. If you leave it out, and do not set it empty, the release's own is kept with Helm's:",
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
  if (unasked?.by === 'ignored') return `because this chart does not use the value ${some(unasked.values)}`;
  if (unasked?.by === 'install') return 'which the chart draws only at an install';
  if (unasked?.by === 'random') return 'because the chart draws a new one at random each time';
  return unasked ? 'which was set outside Helm, and may be the only copy' : 'which may be the only copy';
}

/** A Secret with the release's marks and in none of its revisions was restored without them, and is adopted too. */
function isJudgedAlone(object: AdoptionStep, run: RunFacts): boolean {
  const adopts = isSecret(object) && isWritten(object) && isNewToRelease(object, run);
  return adopts && !run.source.lacksLookup && ![...dataOf(effectOn(object)?.before).values()].some(hasHash);
}

function overwritesIn(subject: ChangedSecrets, run: RunFacts): Overwrite[] {
  const { object, holder, after, adopts, changes } = subject;
  if (run.goesBack) {
    const rotated = rotatedValues(holder, holder.live, after, run.history, { replaces: 'rendered' in object });
    return overwriteOf(
      object,
      changes.filter((change) => rotated.has(change.place) && !keepsRotation(change, run.history)),
      run,
      { by: 'rotation' },
    );
  }
  if (adopts) {
    // Only our own render shows what the real run will have.
    const real = run.source.lacksLookup && (run.source.rerender(currentRevision(run.history), 'again')?.objects ?? []);
    const seen = real ? changes.map((change) => ({ ...change, next: change.valueIn(real) ?? change.live })) : changes;
    const lost = lostAtAdoption(seen);
    const passwords = lost.some(({ live }) => hasHash(live)) ? passwordsOfChart(run) : [];
    return overwriteOf(
      object,
      lost.filter((change) => !isRehashed(change, passwords)),
      run,
    );
  }
  // What only the live Secret has goes with it by the user's own act, as when an operator has filled it.
  const isListed = ({ valueIn }: SecretChange) =>
    lastWriters(run.history, holder).some(({ objects }) => valueIn(objects));
  const judged = each(
    changes.filter((change) => after || isListed(change)),
    (change) => ({ ...change, unasked: unaskedBy(change, subject, run) }),
  );
  return groupBy(
    judged.filter(({ unasked }) => unasked),
    ({ unasked }) => toJson(unasked),
  ).flatMap((same) => overwriteOf(object, same, run, same[0].unasked));
}

/** Of a file of settings, a rollback need keep only the lines that were changed by hand, and the passwords. */
function keepsRotation({ live, next = '', valueIn }: SecretChange, history: History | undefined): boolean {
  const written = valueIn(history?.latest.objects ?? [])?.split('\n') ?? [];
  const needed = [...live.split('\n').filter((line) => !written.includes(line)), ...passwordsOf(live)];
  return isSettings(live) && needed.length > 0 && needed.every((text) => next.includes(text));
}

function overwriteOf(
  object: AdoptionStep | DroppedStep,
  lost: SecretChange[],
  run: RunFacts,
  unasked?: Unasked,
): Overwrite[] {
  const places = (stays: boolean) =>
    lost.filter(({ next }) => (next !== undefined) === stays).map(({ place }) => place);
  const [replaced, removed] = [places(true), run.overrides.names('exact', object) ? [] : places(false)];
  const canSkip =
    'rendered' in object && isSecret(object) && object.live !== undefined && (isWritten(object) || run.canSkipHooks);
  return replaced.length + removed.length > 0 ? [{ replaced, removed, unasked, canSkip }] : [];
}
