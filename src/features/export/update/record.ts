/** What an export was asked for and what it took, so that `--update` goes on from there. */

import * as v from 'valibot';
import { groupOf } from '../../../objects/kubernetes.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { unique } from '../../../util/collections.js';
import { UsageError } from '../../../util/errors.js';
import { tryParseJson } from '../../../util/json.js';
import type { ExportRequest } from '../options.js';
import { exportOptions, parseEnvironment } from '../options.js';
import type { Environment } from '../plan/variants.js';

export const RECORD_FILE = '.kubectl-adopt-export.json';

const RecordSchema = v.object({
  version: v.literal(1),
  namespace: v.string(),
  context: v.nullable(v.string()),
  selection: v.object({
    app: exportOptions.entries.app,
    selector: exportOptions.entries.selector,
    objects: exportOptions.entries.objects,
    skip: exportOptions.entries.skip,
    environments: exportOptions.entries.environments,
    split: v.optional(v.boolean()),
    allNamespaces: v.optional(v.boolean()),
  }),
  /** One that its chart no longer renders was taken out on purpose. */
  exported: v.array(v.string()),
});
export type ExportRecord = v.InferOutput<typeof RecordSchema>;

export const exportedId = (object: ObjectRef, environment?: Environment) =>
  `${environment?.name ? `${environment.name}:` : ''}${[object.kind, groupOf(object.apiVersion)].filter(Boolean).join('.')}/${object.namespace}/${object.name}`;

export function parseRecord(text: string, file: string): ExportRecord {
  const { success, output } = v.safeParse(RecordSchema, tryParseJson(text));
  if (success) return output;
  throw new UsageError(
    `${file} is damaged, or was written by a later kubectl-adopt`,
    'Restore it. Or delete it, and give --update the flags of the first export.',
  );
}

/** The request, with the selection of the first export where it has none of its own. */
export function continued(request: ExportRequest, { selection }: ExportRecord): ExportRequest {
  const { app, selector, objects = [], environments = selection.environments } = request;
  const selects = (app ?? selector) !== undefined || objects.length > 0;
  if (!selects && (selection.app ?? selection.selector) === undefined && selection.objects?.length)
    throw new UsageError(
      `${request.to} was exported from named objects, so nothing says what is new`,
      'Name what to add, as TYPE/NAME or with --app or -l.',
    );
  const places = (all: string[] = []) => all.map(parseEnvironment).map(({ name, namespace }) => `${name}=${namespace}`);
  const [now, then] = [places(environments), places(selection.environments)];
  if (String(now.toSorted()) !== String(then.toSorted()))
    throw new UsageError(
      `${request.to} was exported with ${then.join(', ') || 'no --env'}, and --update cannot change the environments`,
      'Leave --env out, or export to a new folder.',
    );
  return {
    ...request,
    ...(!selects && { app: selection.app, selector: selection.selector }),
    split: request.split ?? selection.split,
    allNamespaces: request.allNamespaces ?? selection.allNamespaces,
    skip: unique([...(selection.skip ?? []), ...(request.skip ?? [])]),
    environments,
  };
}
