import * as v from 'valibot';
import { described, ObjectRefSchema } from '../../objects/refs.js';
import { STATES } from '../../ownership/reason.js';
import { ChangesSchema } from '../../report/changes.js';
import { objectSchema, reportSchema } from '../../report/schema.js';

const DifferenceSchema = v.object({
  ...ObjectRefSchema.entries,
  type: described(
    v.picklist(['changed', 'live-only', 'created', 'deleted', 'left-behind']),
    'Adopting changes the field, or keeps a field that the chart lacks; it creates, deletes or leaves out the object.',
  ),
  path: v.optional(v.string()),
  live: v.optional(v.unknown()),
  rendered: v.optional(v.unknown()),
  resembles: described(v.optional(v.string()), 'For a created object, the live one that it seems to stand for.'),
  successor: described(
    v.optional(v.string()),
    'For an object that is left behind, if --prune deletes it: what takes its place.',
  ),
});
export type Difference = v.InferOutput<typeof DifferenceSchema>;

export const ASPECTS = [
  'containers',
  'arguments',
  'variables',
  'permissions',
  'ports',
  'volumes',
  'protections',
] as const;

const BehaviourSchema = v.object({
  ...ObjectRefSchema.entries,
  aspect: v.picklist(ASPECTS),
  container: v.optional(v.string()),
  lost: v.array(v.string()),
  gained: v.array(v.string()),
});
export type Behaviour = v.InferOutput<typeof BehaviourSchema>;

const OriginSchema = v.object({
  key: described(v.array(v.string()), 'The path of the value.'),
  from: described(v.string(), 'The object and the field, or "given".'),
});

const SupplySchema = v.object({ key: v.string(), reason: v.string() });
export type Supply = v.InferOutput<typeof SupplySchema>;

export const ValuesReportSchema = described(
  v.object({
    ...reportSchema(v.object({ ...objectSchema(STATES).entries, ...ChangesSchema.entries }), [
      'values',
      'equal',
      'remainder',
      'restart',
      'supply',
      'renders',
    ]).entries,
    values: described(v.record(v.string(), v.unknown()), 'What the values file holds. No Secret value is among them.'),
    origins: v.array(OriginSchema),
    file: described(v.nullable(v.string()), 'Where the values were written.'),
    remainder: described(v.array(DifferenceSchema), 'Each difference that is left under these values.'),
    unmatched: described(
      v.optional(v.array(ObjectRefSchema)),
      "The app's live workloads that the chart does not render under their names.",
    ),
    behaviour: described(
      v.optional(v.array(BehaviourSchema)),
      'What the app will do otherwise, under the command that `advice` ends with.',
    ),
    refusals: described(v.optional(v.array(v.string())), 'Why that command would be refused.'),
    restarts: described(v.boolean(), 'Whether adopting with these values replaces pods.'),
    supply: described(v.array(SupplySchema), 'The values that you must give yourself.'),
  }),
  'The report of values. `objects` are as diff would report them under the values that were found.',
);
export type ValuesReport = v.InferOutput<typeof ValuesReportSchema>;
