import * as v from 'valibot';
import { GROUP_TYPES } from '../../objects/apps/groups.js';
import { ClusterRefSchema, described, ObjectRefSchema, ReleaseSchema } from '../../objects/refs.js';
import { UnreadableSchema } from '../../ownership/survey/schema.js';
import { SCAN_STATES } from '../../ownership/survey/states.js';
import { commonEntries, FindingSchema } from '../../report/schema.js';

const Found = {
  ...ObjectRefSchema.entries,
  state: described(v.picklist(SCAN_STATES), 'As scan reports it.'),
  owner: v.nullable(v.string()),
};

export const ExportReportSchema = described(
  v.object({
    ...commonEntries(['exported', 'leftOut', 'references', 'unreadable']),
    namespace: described(v.string(), 'Empty for the whole cluster. With --env, that of the first environment.'),
    chart: described(v.object({ name: v.string(), path: v.string() }), 'With --split, the folder of all the charts.'),
    releases: described(
      v.optional(
        v.array(
          v.object({
            ...ReleaseSchema.entries,
            type: v.picklist(GROUP_TYPES),
            folder: v.string(),
            size: v.number(),
            needs: v.array(v.string()),
            environments: described(v.optional(v.array(v.string())), 'With --env, those that have it.'),
          }),
        ),
      ),
      'With --split, the releases of helmfile.yaml. With --update, only those that gain objects.',
    ),
    environments: v.optional(
      v.array(v.object({ name: v.string(), namespace: v.string(), cluster: ClusterRefSchema, file: v.string() })),
    ),
    edited: described(v.optional(v.array(v.string())), 'With --update, the files that were there and are added to.'),
    dryRun: v.boolean(),

    objects: v.array(
      v.object({
        ...Found,
        file: described(v.string(), "In the chart's folder."),
        environment: v.optional(v.string()),
        warnings: v.array(v.string()),
        findings: v.optional(v.array(FindingSchema)),
        otherFindings: v.optional(v.array(FindingSchema)),
      }),
    ),
    leftOut: described(v.array(v.object({ ...Found, reason: v.string() })), 'Generated objects are not listed.'),
    references: described(
      v.array(
        v.object({
          ...ObjectRefSchema.entries,
          referredBy: v.array(v.string()),
          live: described(v.nullable(v.boolean()), 'Whether it exists. Null when that cannot be read.'),
        }),
      ),
      'What the exported objects refer to and the chart lacks.',
    ),
    unreadable: v.array(UnreadableSchema),
  }),
  'The report of export.',
);
export type ExportReport = v.InferOutput<typeof ExportReportSchema>;
