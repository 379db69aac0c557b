import { ApiError, hasCode, isNotFound } from '../kube/api-error.js';
import { emitEvents } from '../kube/events.js';
import { patchMetadata, readObject } from '../kube/objects.js';
import { asFailure, Failure, Refusal } from '../model/errors.js';
import { type LiveObject, type MetadataPatch, nameOf, refOf } from '../model/kubernetes.js';
import { RECORD } from '../model/marks.js';
import type { Change } from '../ownership/guard.js';
import type { Attribution } from '../ownership/record.js';
import { mapLimited } from '../system/async.js';
import { tuneForWrites } from '../system/engine.js';
import { isPresent, type Observed } from './observe.js';
import type { Session } from './session.js';

export type Step<S extends string> = Observed & Change<S>;

export interface Procedure<T extends Step<string>> {
  /** The state of a step whose patch is in. */
  done: T['state'];
  /** Decides again, for an object that changed after we read it. */
  decide(object: Observed): Promise<T>;
  event: { reason: string; message: string };
}

export interface Result<T> {
  /** True to the cluster, whether or not the run got through. */
  steps: T[];
  /** A bare Refusal means that a step turned `conflict` or `blocked` on the way. */
  failure: Failure | undefined;
}

const MAX_RACES = 8;
export const UNCERTAIN = 'the reply to its patch was lost, so it may have been written: run this again to find out';

export function isRefused({ state }: { state: string }): boolean {
  return state === 'conflict' || state === 'blocked';
}

/** Sends every step's patch. The first failure stops new patches; those under way are seen through. */
export async function carryOut<T extends Step<string>>(
  session: Session,
  planned: T[],
  procedure: Procedure<T>,
): Promise<Result<T>> {
  const steps = [...planned];
  const pending = [...planned.entries()].filter(([, step]) => step.patch);
  await tuneForWrites(pending.length);
  let finished = 0;
  let failure: Failure | undefined;
  try {
    await mapLimited(pending, session.client.concurrency, async ([index, step]) => {
      await write(session, step, procedure, (current) => {
        steps[index] = current;
      });
      session.progress(`Writing ${++finished} of ${pending.length}`);
    });
  } catch (error) {
    failure = asFailure(error);
  }
  const written = steps.filter(isPresent).filter(({ state }) => state === procedure.done);
  const subjects = written.map((step) => ({ ...refOf(step), uid: step.live.metadata.uid }));
  await emitEvents(session.client, subjects, procedure.event.reason, procedure.event.message);
  return { steps, failure };
}

async function write<T extends Step<string>>(
  session: Session,
  first: T,
  procedure: Procedure<T>,
  update: (step: T) => void,
): Promise<void> {
  let step = first;
  for (let race = 0; step.patch; race++) {
    const { patch } = step;
    if (race === MAX_RACES)
      throw new Failure(`${nameOf(step)} keeps changing`, 'Pause whatever writes to it, then run this again.');
    let uncertain = false;
    const onUncertain = () => {
      uncertain = true;
    };
    const finish = (live: LiveObject) => update({ ...step, live, state: procedure.done, patch: undefined });
    try {
      return finish(await patchMetadata(session.client, step, patch, { onUncertain }));
    } catch (error) {
      const raced =
        isNotFound(error) || hasCode(error, 409) || (hasCode(error, 422) && /metadata\.uid/.test(error.detail));
      if (!raced && !uncertain) throw error;
      if (uncertain) update({ ...step, warnings: [...step.warnings, UNCERTAIN] });
      const live = await readObject(session.client, step, 'metadata').catch((unread: unknown) => {
        throw raced ? unread : error;
      });
      if (uncertain && live && carries(live, patch)) return finish(live);
      // The server answered and the object shows no patch. After a time-out, one could still be on its way.
      if (error instanceof ApiError && error.code !== 504) update(step);
      if (!raced) throw error;
      step = await procedure.decide({ ...step, live });
      update(step);
    }
  }
  if (isRefused(step)) throw new Refusal(`${nameOf(step)} ${step.reason}`);
}

/** Each patch writes its own record, so that tells whether one whose reply was lost went in. */
function carries({ metadata }: LiveObject, patch: MetadataPatch): boolean {
  return metadata.uid === patch.uid && (metadata.annotations?.[RECORD] ?? null) === patch.annotations?.[RECORD];
}

export function attribute(by: string, reason: string | undefined): Attribution {
  return { by, at: new Date().toISOString(), reason };
}

export function eventFor(
  reason: string,
  what: string,
  { by, reason: why }: Attribution,
): Procedure<Step<string>>['event'] {
  return { reason, message: `${what} by ${by}${why ? `: ${why}` : ''}` };
}

export function unattributed(action: string): Refusal {
  return new Refusal(
    `${action} must be attributed, and the API server names no identity for these credentials. Nothing was changed.`,
    'Use credentials for which `kubectl auth whoami` prints a user name.',
  );
}
