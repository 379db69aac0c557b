import * as v from 'valibot';
import { ClusterRefSchema, described, ObjectRefSchema, ReleaseSchema } from '../../objects/refs.js';
import { STATES } from '../../ownership/reason.js';
import { objectSchema, reportSchema } from '../../report/schema.js';
import { FATES, GAPS, REHEARSAL_STATES, REHEARSAL_STEPS, STEP_RESULTS } from './plan/steps.js';

const texts = v.array(v.string());

const EffectSchema = v.object({
  ...ObjectRefSchema.entries,
  fate: described(v.picklist(FATES), '`kept` means the same uid; `transient`, created and deleted within the step.'),
  changedFields: texts,
  podTemplateChanged: v.boolean(),
  lost: described(v.boolean(), 'Deleted or recreated, though it was not for that release to do so.'),
  generated: described(v.boolean(), 'A controller made it on the scratch cluster.'),
});

const EndpointsSchema = v.object({
  ...ObjectRefSchema.entries,
  before: v.number(),
  fewest: described(v.number(), 'At any moment of the step.'),
  after: v.number(),
  lost: described(v.boolean(), 'It fell to zero, and --allow no-endpoints did not permit that.'),
});

const VolumeSchema = v.object({
  ...ObjectRefSchema.entries,
  kept: described(v.boolean(), 'The claim is the same, and its pods still have it.'),
  lost: described(v.boolean(), 'It was not kept, and neither the step nor --allow permitted that.'),
});

const ServingSchema = v.object({
  services: described(v.array(EndpointsSchema), 'The ready endpoints of each Service. Missing where no pod starts.'),
  pods: described(v.object({ kept: v.number(), replaced: v.number() }), 'Of the pods that ran before the step.'),
  volumes: described(v.array(VolumeSchema), 'The claims that those pods had.'),
});
export type Serving = v.InferOutput<typeof ServingSchema>;

const StepSchema = v.object({
  ...v.partial(ServingSchema).entries,
  name: v.picklist(REHEARSAL_STEPS),
  release: described(ReleaseSchema, 'The release that Helm was run on.'),
  result: v.picklist(STEP_RESULTS),
  reason: v.string(),
  objects: v.array(EffectSchema),
  surprises: described(
    v.array(v.object({ ...ObjectRefSchema.entries, message: v.string() })),
    'Where the plan was wrong.',
  ),
});
export type RehearsedStep = v.InferOutput<typeof StepSchema>;

const RehearsedObjectSchema = v.object({
  ...objectSchema(REHEARSAL_STATES).entries,
  adoption: described(v.nullable(v.picklist(STATES)), 'Its state in the report of the first deploy.'),
  uidKept: described(v.nullable(v.boolean()), 'Through every step. Null unless it was copied.'),
  changedFields: described(texts, 'By the adoption.'),
  podTemplateChanged: described(v.boolean(), 'By the adoption.'),
  deletedBy: described(v.nullable(v.picklist(REHEARSAL_STEPS)), 'The first step that deleted or recreated it.'),
});
export type RehearsedObject = v.InferOutput<typeof RehearsedObjectSchema>;

const ScratchSchema = v.object({
  ...ClusterRefSchema.entries,
  version: v.string(),
  sourceVersion: v.string(),
  controllers: described(v.boolean(), 'A kube-controller-manager ran.'),
  kubeconfig: described(v.optional(v.string()), 'With --keep, the path of its kubeconfig.'),
  pids: described(v.optional(v.array(v.number())), 'With --keep, the processes that still run.'),
});

const GapSchema = v.object({ code: v.picklist(GAPS), message: v.string(), objects: v.array(ObjectRefSchema) });

export const RehearseReportSchema = described(
  v.object({
    ...reportSchema(RehearsedObjectSchema, [
      'copied',
      'copyable',
      'adopted',
      'changed',
      'restart',
      'surprises',
      'passed',
      'failed',
      'lost',
    ]).entries,
    scratch: described(v.nullable(ScratchSchema), 'Null when no copy was made.'),
    steps: v.array(StepSchema),
    notRehearsed: v.array(GapSchema),
  }),
  'The report of rehearse. Its `cluster` is the source, which is only read.',
);
export type RehearseReport = v.InferOutput<typeof RehearseReportSchema>;
