import { type Located, locatedOf, type MetadataPatch, type PartialObject } from '../objects/kubernetes.js';
import type { Finding } from '../util/findings.js';
import { type Action, patchMetadata } from './action.js';
import { type CopyMarks, type WriteStage, writeStage } from './plan.js';

/** What a run decided about one object. */
export interface Step<S extends string = string> extends Located {
  live: PartialObject | undefined;
  state: S;
  findings: Finding[];
  /** Its writes, by the name of their stage. */
  actions: Record<string, Action[]>;
}

/** A step of a command that only changes an object's metadata. */
export interface MetadataStep<S extends string = string> extends Step<S> {
  reason: string;
}

/** A decision about an object's metadata, with the patch that carries it out. */
export interface MetadataChange<S extends string> {
  state: S;
  reason: string;
  findings?: Finding[];
  patch?: MetadataPatch;
}

export function metadataStep<O extends Located & Pick<Step, 'live'>, S extends string>(
  object: O,
  { state, reason, findings = [], patch }: MetadataChange<S>,
): O & MetadataStep<S> {
  const { live } = object;
  return {
    ...object,
    state,
    reason,
    findings,
    actions: live && patch ? { metadata: [patchMetadata({ ...object, live }, patch)] } : {},
  };
}

export function hasActions({ actions }: Step): boolean {
  return Object.values(actions).some((list) => list.length > 0);
}

/** The stage of this name, with the actions that the steps have for it. */
export function stageOf(
  steps: Pick<Step, 'actions'>[],
  name: string,
  summary: string,
  more: Partial<WriteStage> = {},
): WriteStage {
  return writeStage(
    name,
    steps.flatMap(({ actions }) => actions[name] ?? []),
    { summary, ...more },
  );
}

/** For the Deployments among these steps that have at least so many revisions. The controller itself marks the newest. */
export function copyingMarks(steps: (Located & Pick<Step, 'live'>)[], fromRevision = 1): CopyMarks {
  const revisionOf = ({ live }: Pick<Step, 'live'>) =>
    Number(live?.metadata.annotations?.['deployment.kubernetes.io/revision']);
  const objects = steps.filter((step) => step.kind === 'Deployment' && revisionOf(step) >= fromRevision).map(locatedOf);
  return {
    type: 'copy-marks',
    summary: 'write the same marks, for `kubectl rollout undo`, on the ReplicaSets of',
    objects,
  };
}
