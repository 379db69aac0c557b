import { currentRevision, withMarksOfCopy } from '../../helm/releases/history.js';
import {
  type Existing,
  isCrd,
  locatedOf,
  type MetadataPatch,
  qualifiedName,
  refOf,
  uniqueByKey,
} from '../../objects/kubernetes.js';
import { isSkipped } from '../../objects/manifests/observed.js';
import {
  EDIT_FIELD_MANAGER,
  FIELD_MANAGER,
  helmMarks,
  isOwnedBy,
  markedFor,
  RECORD,
  RESOURCE_POLICY,
  sparedByUpgrade,
} from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { withLabels } from '../../objects/workloads/labels.js';
import { isGuarded, restoredGuard } from '../../ownership/guard.js';
import { decided } from '../../ownership/reason.js';
import type { PatchAction } from '../../plan/action.js';
import { type WriteStage, writeStage } from '../../plan/plan.js';
import { type Finding, warning } from '../../util/findings.js';
import { each } from '../../util/unread.js';
import { type Facts, seesRelease } from '../facts.js';
import { can } from '../route.js';
import type { DroppedStep } from './step.js';

const ROLLBACK_STRIPS = warning(
  'weak-guard',
  "should this upgrade fail, Helm's client-side rollback fails on it or removes its live-only fields; `kubectl adopt upgrade` does neither",
);

/** Live objects that the stored manifest lists and the render does not. Helm deletes them unless they say `keep`. */
export function droppedSteps(facts: Facts): DroppedStep[] {
  const { observed: render, source, history } = facts;
  const current = currentRevision(history);
  // An install deletes nothing, whatever the revision before it lists.
  if (!current || source.installs || source.origin === 'named' || !seesRelease(facts)) return [];
  const stays = new Set(render.filter((object) => !isSkipped(object)).flatMap((object) => current.copiesOf(object)));
  const gone = current.objects.filter((object) => !stays.has(object) && !object.generated);
  if (gone.length === 0) return [];
  const refs = gone.map((object) => refOf({ ...object, namespace: current.namespaceOf(object) }));
  return each(facts.existing(uniqueByKey(refs)), (object) => decideDropped(facts, withMarksOfCopy(object, history)));
}

function decideDropped(facts: Facts, object: Existing): DroppedStep {
  const {
    release,
    history,
    options: { route, mode },
  } = facts;
  const patch = keepingPatch(facts, object);
  const keeping = patch && keepingAction(object, patch.metadata, patch.fieldManager);
  const { labels = {}, annotations = {} } = patch?.metadata ?? {};
  const old = object.live.metadata;
  const metadata = {
    ...old,
    labels: withLabels(old.labels, labels),
    annotations: withLabels(old.annotations, annotations),
  };

  const kept = sparedByUpgrade(metadata);
  const owned = isOwnedBy(metadata, release);
  const guarded = kept && isGuarded(object, metadata, history);
  const strips = guarded && can(route, 'write') && !can(route, 'run-helm') && mode.atomic && mode.actual() === 'client';
  const decision = decided(
    owned ? 'owned' : 'conflict',
    { code: 'dropped', kept },
    !owned && warning('doubtful-owner', 'no longer belongs to this release'),
    patch?.why,
    owned && guarded && !isInCrds(facts, object) && keptLive(facts, object),
    strips && ROLLBACK_STRIPS,
  );
  return { ...object, live: { ...object.live, metadata }, ...decision, deleted: !kept, keeping };
}

export function keepingAction(object: Existing, metadata: MetadataPatch, fieldManager: string): PatchAction {
  const precondition = { uid: object.live.metadata.uid };
  return { type: 'patch', target: locatedOf(object), precondition, patch: { metadata }, fieldManager };
}

function keptLive({ wording }: Facts, { resource, name, namespace }: Existing): Finding {
  const command = wording.command(
    'kubectl',
    'delete',
    `${qualifiedName(resource)}/${name}`,
    ...(namespace ? ['-n', namespace] : []),
  );
  return warning(
    'kept',
    `leaves the release, and its guard keeps it live. If nothing needs it, delete it after this run: ${command}`,
    { command },
  );
}

function isInCrds({ source }: Facts, object: ObjectRef): boolean {
  return isCrd(object) && source.crds(true).some(({ name }) => name === object.name);
}

/** The marks that an object lacks and must have before Helm runs. */
function keepingPatch(
  facts: Facts,
  object: Existing,
): { metadata: MetadataPatch; why: Finding; fieldManager: string } | undefined {
  const { release, history, overrides, author } = facts;
  const { metadata } = object.live;
  if (sparedByUpgrade(metadata)) return undefined;
  // Under our usual field manager, this keep would later be taken for a guard.
  if (isInCrds(facts, object))
    return {
      metadata: { annotations: { [RESOURCE_POLICY]: 'keep' } },
      why: warning(
        'kept',
        `has moved to the chart's crds/, so it gets ${RESOURCE_POLICY}=keep, without which Helm would delete it and its resources`,
      ),
      fieldManager: EDIT_FIELD_MANAGER,
    };
  // Where the record is still there, someone has removed just the keep, and loses-adopted asks whether they meant it.
  const wasRewritten = metadata.annotations?.[RECORD] === undefined && markedFor(metadata, release) !== 'other';
  if (!wasRewritten || !isGuarded(object, metadata, history) || overrides.allows('loses-adopted', object))
    return undefined;
  const { labels, annotations } = helmMarks(release);
  const guard = restoredGuard(object, metadata, {
    release,
    attribution: author().attribution,
    history,
    chartKeeps: false,
  });
  return {
    metadata: { labels, annotations: { ...annotations, ...guard } },
    why: warning(
      'weak-guard',
      "has lost its guard, as by `kubectl rollout undo` or `kubectl replace`. The release's history has it, so it is restored",
    ),
    fieldManager: FIELD_MANAGER,
  };
}

export function keepingStage(dropped: DroppedStep[]): WriteStage {
  return writeStage(
    'keep',
    dropped.flatMap(({ keeping }) => keeping ?? []),
    { summary: 'keep Helm from deleting' },
  );
}
