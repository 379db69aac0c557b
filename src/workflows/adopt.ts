import { asFailure, Failure, Refusal } from '../model/errors.js';
import { nameOf } from '../model/kubernetes.js';
import { describeRelease, parseRelease } from '../model/marks.js';
import type { Plan, State } from '../model/report.js';
import { count, indent } from '../model/text.js';
import { classify, type Policy } from '../ownership/classify.js';
import { type Attribution, UNKNOWN_IDENTITY } from '../ownership/record.js';
import { stamp } from '../ownership/stamp.js';
import { mapLimited } from '../system/async.js';
import { invokedAs } from '../system/self.js';
import type { Applier } from './apply-method.js';
import { attribute, carryOut, eventFor, isRefused, type Step, UNCERTAIN, unattributed } from './carry-out.js';
import { type MoveDecision, moveChecker } from './moves.js';
import { isPresent, type Observed, observe } from './observe.js';
import { missingPermissions } from './permissions.js';
import { preflight } from './preflight.js';
import { refusalOf } from './refusal.js';
import { type SchemaAllowance, schemaAllowance } from './schema-change.js';
import { buildReport, countStates, type Outcome, planObject, type Session } from './session.js';
import type { Source } from './source.js';

export interface TakeFlags {
  from?: string[] | undefined;
  'from-release'?: string | undefined;
}

export interface AdoptFlags extends TakeFlags {
  'no-guard'?: boolean | undefined;
  'no-preflight'?: boolean | undefined;
  reason?: string | undefined;
}

export interface AdoptOptions extends AdoptFlags {
  dryRun: boolean;
  applier: Applier;
  /** We apply custom resources after Helm, where Helm does not. */
  syncs?: boolean;
}

export type AdoptStep = Step<State> & MoveDecision;
export type Adoption = Outcome<Plan> & { steps: AdoptStep[] };

export const STATES: State[] = ['adopted', 'adoptable', 'owned', 'absent', 'conflict', 'blocked', 'skipped'];

export function policyFor({ release }: Session, flags: TakeFlags): Policy {
  const named = flags['from-release'];
  return {
    release,
    from: flags.from ?? [],
    fromRelease: named === undefined ? undefined : parseRelease(named, release.namespace),
  };
}

export function planOf(session: Pick<Plan, 'release' | 'cluster'>, steps: AdoptStep[], dryRun: boolean): Plan {
  return buildReport(session, dryRun, countStates(STATES, steps), steps.map(planObject));
}

/** Observe, decide everything, and only then write. */
export async function adopt(
  session: Session,
  source: Pick<Source, 'objects' | 'crds' | 'words'>,
  options: AdoptOptions,
): Promise<Adoption> {
  const { concurrency } = session.client;
  const policy = policyFor(session, options);
  const checkMove = moveChecker(session, policy.fromRelease);
  const decide = async (object: Observed): Promise<AdoptStep> => {
    const decision = await checkMove(object, classify(object, policy));
    const twice =
      object.copies.length > 1
        ? [`is rendered ${object.copies.length} times; applying client-side, Helm then removes its live-only fields`]
        : [];
    return { ...object, owners: undefined, patch: undefined, ...decision, warnings: [...decision.warnings, ...twice] };
  };
  let steps = await mapLimited(await observe(session, source, 'metadata'), concurrency, decide);
  const end = (failure?: Failure): Adoption => {
    const refused = steps.some(isRefused) && !steps.some(isStamped);
    return {
      steps,
      report: planOf(session, steps, options.dryRun),
      failure: refused ? refusalOf(session, steps, 'Nothing was changed.') : failure,
    };
  };
  const adoptable = steps.filter(({ state }) => state === 'adoptable');
  if (adoptable.length === 0) return end();

  try {
    const checks = !options['no-preflight'];
    const [identity, missing] = await Promise.all([
      identify(session),
      missingPermissions(session, adoptable),
      checks && options.applier.likely(),
    ]);
    // A dry run without the preflight sends no write at all, so it can go on and say what a real run lacks.
    if (missing && options.dryRun && !checks) session.warn(missing.message);
    else if (missing) return end(missing);
    const attribution = attribute(identity ?? UNKNOWN_IDENTITY, options.reason);
    const allowForNewSchema = schemaAllowance(session, source.objects);
    const prepare = (step: AdoptStep) => {
      if (step.state === 'adoptable' && step.owners && !identity)
        throw unattributed('taking an object from another owner');
      return prepareStamp(session, allowForNewSchema, step, attribution, options);
    };

    session.progress(`Checking ${count(adoptable.length, 'object')}`);
    steps = await mapLimited(steps, concurrency, prepare);
    if (options.dryRun || steps.some(isRefused)) return end();
    if (!identity) session.warn('the API server names no identity for these credentials, so the record says "unknown"');

    const result = await carryOut(session, steps, {
      done: 'adopted',
      decide: async (object) => prepare(await decide(object)),
      event: eventFor('Adopted', `Adopted into Helm ${describeRelease(session.release)}`, attribution),
    });
    steps = result.steps;
    return end(result.failure && stoppedPartWay(session, steps, result.failure, source.words));
  } catch (error) {
    return end(asFailure(error));
  }
}

/** Plain adoption does not depend on the answer, so no trouble with this one request stops it. */
function identify(session: Session): Promise<string | undefined> {
  return session.identity().catch(() => undefined);
}

async function prepareStamp(
  session: Session,
  allowForNewSchema: SchemaAllowance,
  step: AdoptStep,
  attribution: Attribution,
  options: AdoptOptions,
): Promise<AdoptStep> {
  if (step.state !== 'adoptable' || !isPresent(step)) return step;
  const { owners, live, rendered } = step;
  const stamped = stamp({ ...step, apiVersion: step.resource.apiVersion }, live.metadata, {
    release: session.release,
    attribution,
    owners,
    guard: !options['no-guard'],
    chartKeeps: rendered.keep,
  });
  if (!stamped)
    return {
      ...step,
      state: 'blocked',
      reason: 'metadata.annotations: no room for the record within the 256 KiB limit; remove a large annotation',
    };
  const warnings = [...step.warnings, ...stamped.warnings];
  if (!options['no-preflight']) {
    const rehearsed = await preflight(session, step, owners, options.applier, options.syncs ?? false);
    const findings = await allowForNewSchema(step, rehearsed);
    if (findings.failures.length > 0)
      return { ...step, state: 'blocked', reason: `Helm would fail: ${findings.failures.join('; ')}` };
    warnings.push(...findings.warnings);
  }
  return { ...step, warnings, patch: stamped.patch };
}

function isStamped({ state, warnings }: AdoptStep): boolean {
  return state === 'adopted' || warnings.includes(UNCERTAIN);
}

function stoppedPartWay(session: Session, steps: AdoptStep[], failure: Failure, sourceWords: string[]): Failure {
  const stamped = steps.filter(isStamped);
  if (stamped.length === 0) return failure;
  const { name, namespace } = session.release;
  const undo = session.suggest(...invokedAs().split(' '), 'undo', name, ...sourceWords, '-n', namespace);
  const holds = stamped.map(
    (step) => `${nameOf(step)}${step.state === 'adopted' ? '' : ' (perhaps: the reply was lost)'}`,
  );
  const account = `This run stamped ${count(stamped.length, 'object')} for ${describeRelease(session.release)}:\n\n${indent(holds)}`;
  const revert = `To put them back, with the same chart and values or manifests:\n  ${undo}`;
  if (!steps.some(isRefused)) {
    return new Failure(
      `${failure.message}\n\n${account}`,
      [failure.remedy, `Run the same command again to finish. ${revert}`].filter(Boolean).join('\n\n'),
    );
  }
  return new Refusal(
    `${refusalOf(session, steps, 'That came about while this run was writing.').message}\n\n${account}`,
    revert,
  );
}
