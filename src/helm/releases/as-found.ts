/** The stored form of a revision "as found". Users store this: every later release must read version 1. */

import * as v from 'valibot';
import type { LiveObject } from '../../objects/kubernetes.js';
import { omitObjects, quote } from '../../objects/manifests/edit.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import { parseDocument } from '../../objects/manifests/parse.js';
import { AS_FOUND, OUR_RECORDS, RESOURCE_POLICY } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { Failure } from '../../util/errors.js';
import { dig, isMap, type JsonMap, toJson } from '../../util/json.js';
import { pack, recordName } from './codec.js';
import { asFoundName, DRIVERS, type Driver, type History, hasSucceeded } from './history.js';
import { AS_FOUND_CHART, Revision } from './revision.js';

const Content = v.custom<JsonMap>(isMap);

/** What we keep of an object beside the fields that Helm reads. */
const DetailsSchema = v.object({
  version: v.literal(1),
  uid: v.string(),
  /** All its content, since a later revision may set other fields than the first. Null stands for a Secret's live value. */
  whole: v.optional(Content),
  /** The rendered document whose place this one has taken. */
  previous: v.optional(Content),
  /** The bare command was given --exact for it, which the deploy that follows carries out. */
  exact: v.optional(v.literal(true)),
});
export type FoundDetails = v.InferOutput<typeof DetailsSchema>;

export interface FoundObject extends ObjectRef {
  asFound: NonNullable<Rendered['asFound']>;
  /** An uninstall spares it. */
  keep: boolean;
  /** The object as Helm reads it. */
  listed: JsonMap;
  details: FoundDetails;
}

/**
 * The `keep` is on a List around the object. On the object itself, Helm 3's next plain upgrade would take it for the
 * chart's, and remove it from the live object.
 */
export function foundDocument({ kind, name, asFound, keep, listed, details }: FoundObject): string {
  const annotations = { [AS_FOUND]: asFound, ...(keep && { [RESOURCE_POLICY]: 'keep' }) };
  const list = { apiVersion: 'v1', kind: 'List', metadata: { name: `${kind}/${name}`, annotations }, items: [listed] };
  return `\n# As found by kubectl-adopt\n${quote({ ...list, asFound: details })}\n`;
}

export function foundDetails({ document, kind, name }: Rendered): FoundDetails {
  const details = dig(parseDocument(document), 'asFound');
  if (v.is(DetailsSchema, details)) return details;
  throw new Failure(
    `the stored copy of ${kind}/${name} as it was found is damaged, or is from a newer kubectl-adopt`,
    'Upgrade kubectl-adopt.',
  );
}

/** The revision's manifest with these objects in the place of its own copies. It is the same text where it has them already. */
export function withFound(revision: Revision, objects: FoundObject[]): string {
  const documents = objects.map((object) => ({ copies: revision.copiesOf(object), text: foundDocument(object) }));
  const isStored = ({ copies, text }: (typeof documents)[number]) => copies[0]?.document.text.trim() === text.trim();
  if (documents.every(isStored)) return revision.manifest;
  const rest = omitObjects(
    revision.manifest,
    revision.objects,
    documents.flatMap(({ copies }) => copies),
  );
  return [rest && `${rest.trimEnd()}\n`, ...documents.map(({ text }) => text)].join('---');
}

/** A revision with no chart and no objects yet, for a release that has none to copy. */
export function blankRevision(release: Release, driver: Driver, number: number, now: string): Revision {
  const { apiVersion, kind } = DRIVERS[driver];
  const { namespace } = release;
  const info = { first_deployed: now, last_deployed: now, status: 'deployed' };
  const chart = { metadata: AS_FOUND_CHART, templates: [], values: {} };
  const body = { name: release.name, info, chart, manifest: '', version: number, namespace };
  const name = recordName(release, number);
  const labels = { name: release.name, owner: 'helm', status: info.status, version: String(number) };
  const live: JsonMap = {
    apiVersion,
    kind,
    ...(kind === 'Secret' && { type: 'helm.sh/release.v1' }),
    metadata: { name, namespace, labels },
    data: { release: pack(kind, toJson(body)) },
  };
  return new Revision(release, { ...DRIVERS[driver], namespace, name, live: live as LiveObject });
}

/** The same revision in a record of our own. */
export function ownCopyOf(revision: Revision): Revision {
  const { live, namespace } = revision.record;
  const name = asFoundName(revision.release);
  const metadata = { name, namespace, labels: { ...live.metadata.labels, owner: OUR_RECORDS } };
  return new Revision(revision.release, {
    ...revision.record,
    name,
    live: { ...live, metadata } as JsonMap as LiveObject,
  });
}

/**
 * Our copy, if the chart of that adoption has been deployed with success in no revision below this number. The copy
 * outlasts an uninstall, so it counts only beside the revision that it was made from.
 */
export function unfinishedAdoption(
  history: History | undefined,
  below = Number.POSITIVE_INFINITY,
): Revision | undefined {
  const copy = history?.asFound;
  if (!copy || copy.isDamaged) return undefined;
  const since = history.revisions.filter(({ number }) => number > copy.number && number < below);
  if (since.some((revision) => hasSucceeded(revision) && revision.found.length === 0)) return undefined;
  const original = history.revisions.find(({ number, isDamaged }) => number === copy.number && !isDamaged);
  const began = ({ body }: Revision) => dig(body, 'info', 'first_deployed');
  return original && (original.found.length > 0 || began(original) === began(copy)) ? copy : undefined;
}

/** The chart's document that this stored one is, or whose place it has taken. */
export function renderedIn(stored: Rendered | undefined): JsonMap | undefined {
  return stored?.asFound ? foundDetails(stored).previous : stored?.content();
}

/** It holds the state before an adoption, even if that is nothing but what was pruned. */
export function isAsFound(revision: Revision): boolean {
  return revision.isOnlyAsFound || revision.found.some(({ asFound }) => asFound === 'adopted');
}
