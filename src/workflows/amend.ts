import { Failure, Refusal } from '../model/errors.js';
import { describeRelease } from '../model/marks.js';
import type { PlanObject, Report } from '../model/report.js';
import { count } from '../model/text.js';
import type { Change } from '../ownership/guard.js';
import { type Attribution, UNKNOWN_IDENTITY } from '../ownership/record.js';
import { mapLimited } from '../system/async.js';
import { attribute, carryOut, eventFor, isRefused, type Step, unattributed } from './carry-out.js';
import { isPresent, isSkipped, type Observed, observe, type Present } from './observe.js';
import { missingPermissions } from './permissions.js';
import { listReasons } from './refusal.js';
import { buildReport, countStates, type Outcome, planObject, type Session } from './session.js';
import type { Source } from './source.js';

export interface AmendFlags {
  'dry-run': boolean;
  reason?: string | undefined;
}

type Common = 'unchanged' | 'absent' | 'blocked' | 'skipped';

/** A change to objects that were adopted earlier. */
interface Amendment<S extends string> {
  command: string;
  /** The state once written, and before. */
  states: [done: S, pending: S];
  change(object: Present, attribution: Attribution): Promise<Change<S | Common>>;
  event: [reason: string, what: string];
  remedy?: string;
}

export async function amend<S extends string>(
  session: Session,
  source: Source,
  flags: AmendFlags,
  amendment: Amendment<S>,
): Promise<Outcome<Report<PlanObject<S | Common>>> & { steps: Step<S | Common>[] }> {
  const [observed, identity] = await Promise.all([observe(session, source, 'metadata'), session.identity()]);
  const attribution = attribute(identity ?? UNKNOWN_IDENTITY, flags.reason);
  const decide = async (object: Observed): Promise<Step<S | Common>> => {
    const idle = { ...object, warnings: [], patch: undefined };
    if (isSkipped(object)) return { ...idle, state: 'skipped', reason: 'is never adopted' };
    if (!isPresent(object)) return { ...idle, state: 'absent', reason: 'does not exist' };
    return { ...idle, ...(await amendment.change(object, attribution)) };
  };
  let steps = await mapLimited(observed, session.client.concurrency, decide);
  const end = (failure?: Failure) => {
    const summary = countStates([...amendment.states, 'unchanged', 'absent', 'blocked', 'skipped'], steps);
    return { steps, report: buildReport(session, flags['dry-run'], summary, steps.map(planObject)), failure };
  };

  const blocked = steps.filter(isRefused);
  if (blocked.length > 0) {
    return end(
      new Refusal(
        `Helm could still delete ${count(blocked.length, 'object')}. Nothing was changed.\n\n${listReasons(blocked)}`,
        amendment.remedy,
      ),
    );
  }
  const pending = steps.filter(({ patch }) => patch);
  if (pending.length === 0) return end();
  if (!identity) return end(unattributed(amendment.command));
  const missing = await missingPermissions(session, pending);
  if (missing || flags['dry-run']) return end(missing);

  const [reason, what] = amendment.event;
  const event = eventFor(reason, `${what} Helm ${describeRelease(session.release)}`, attribution);
  const result = await carryOut(session, steps, { done: amendment.states[0], decide, event });
  steps = result.steps;
  return end(
    result.failure &&
      new Failure(result.failure.message, 'The report says what was done. Run the same command again to finish.'),
  );
}
