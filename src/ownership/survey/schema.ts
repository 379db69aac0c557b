import * as v from 'valibot';
import { described } from '../../objects/refs.js';

export const UnreadableSchema = described(
  v.object({
    apiVersion: v.string(),
    kind: described(v.nullable(v.string()), 'Null when the whole API is broken.'),
    namespace: described(v.nullable(v.string()), 'Null when it is not a matter of one namespace.'),
    reason: v.string(),
  }),
  'What could not be read, and so is not known to be empty.',
);

export type ReportedUnreadable = v.InferOutput<typeof UnreadableSchema>;
