/** How a chart's CRD compares with the live one. */

import { unique } from '../util/collections.js';
import { asList, asMap, dig, type JsonMap, overlay } from '../util/json.js';
import { differences } from './compare/compare.js';
import { narrows, prunedFields } from './compare/crd-schema.js';
import { formatPath, withValueAt } from './compare/path.js';
import type { Effect } from './compare/prediction.js';
import { crdSpec, metadataOf } from './typed.js';

type Version = NonNullable<ReturnType<typeof crdSpec>['versions']>[number];

const versionsOf = (crd: JsonMap | undefined) => crdSpec(crd).versions ?? [];
const schemaOf = (version: Version | undefined) => version?.schema?.openAPIV3Schema;
const inOrder = (a: string, b: string) => a.localeCompare(b, 'en', { numeric: true });

/** The fields of its spec in which the live CRD is not the chart's. */
export function staleFields({ write, before, changes }: Effect): string[] {
  // The server fills in nothing inside a schema, so what only the live one has there was removed.
  const removed = versionsOf(write.desired).flatMap((version) => {
    const live = versionsOf(before).find(({ name }) => name === version.name);
    const lost = differences(schemaOf(live), schemaOf(version)).filter(({ after }) => after === undefined);
    return lost.map(({ path }) => `spec.versions[name=${version.name}].schema.openAPIV3Schema.${formatPath(path)}`);
  });
  const changed = changes
    .map(({ path }) => formatPath(path))
    .filter((path) => /^spec\b/.test(path) && !path.endsWith('.caBundle'));
  return unique([...changed, ...removed]);
}

/** Kubernetes' own order: a stable version before a beta, and that before an alpha. */
function rankOf({ name = '' }: Version): string {
  const [, major = 0, stage = 'stable', minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(name) ?? [];
  return `${['alpha', 'beta', 'stable'].indexOf(stage)}.${major}.${minor}`;
}

/** Why the chart's CRD seems to be the older one. Undefined when it does not. */
export function signOfAge(live: JsonMap, chart: JsonMap): string | undefined {
  const marksOf = (crd: JsonMap) => ({ ...metadataOf(crd).labels, ...metadataOf(crd).annotations });
  const releaseOf = (text: string | undefined) => /\d+(?:\.\d+)+/.exec(text ?? '')?.[0];
  const releases = Object.entries(marksOf(chart)).flatMap(([key, value]) => {
    const [ours, theirs] = [releaseOf(value), releaseOf(marksOf(live)[key])];
    return /version$|\/chart$/.test(key) && ours && theirs && ours !== theirs ? [{ key, ours, theirs }] : [];
  });
  // The generator's version says least about the CRD's own.
  const release = releases.find(({ key }) => !key.startsWith('controller-gen.')) ?? releases[0];
  const isOwn = release && !release.key.startsWith('controller-gen.');
  if (release && inOrder(release.ours, release.theirs) < 0)
    return `its ${release.key} is ${release.ours}, and the live one's is ${release.theirs}`;
  if (isOwn) return undefined;
  const [theirs, ours] = [live, chart].map((crd) =>
    versionsOf(crd)
      .toSorted((a, b) => inOrder(rankOf(a), rankOf(b)))
      .at(-1),
  );
  const order = inOrder(rankOf(ours ?? {}), rankOf(theirs ?? {}));
  if (order !== 0) return order < 0 ? `it lacks the version ${theirs?.name}` : undefined;
  const onlyLoses = narrows(schemaOf(theirs), schemaOf(ours)) && !narrows(schemaOf(ours), schemaOf(theirs));
  return onlyLoses && !release ? 'it lacks fields of the live one, and adds none' : undefined;
}

/** The live versions that the chart drops or no longer serves. */
export function retiredVersions(live: JsonMap, chart: JsonMap): string[] {
  return versionsOf(live).flatMap(({ name = '', served }) => {
    const successor = versionsOf(chart).find((version) => version.name === name);
    return !successor || (served && !successor.served) ? [name] : [];
  });
}

/** The chart's CRD, in which those versions are still served. Helm's stored manifest and the old operator may use them. */
export function withRetiredVersions(live: JsonMap, chart: JsonMap): JsonMap {
  const retired = retiredVersions(live, chart);
  const rawVersions = (crd: JsonMap) => asList(dig(crd, 'spec', 'versions')).map(asMap);
  const own = rawVersions(chart).map((version) =>
    retired.includes(String(version.name)) ? { ...version, served: true } : version,
  );
  const dropped = rawVersions(live).filter(({ name }) => !own.some((version) => version.name === name));
  const versions = [...own, ...dropped.map((version) => ({ ...version, storage: false }))];
  // An injector has written the live certificate, and the chart has at most a placeholder.
  const certificate = ['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle'];
  const keeps = dig(chart, ...certificate.slice(0, -1)) !== undefined && dig(live, ...certificate) !== undefined;
  return withValueAt(overlay(chart, { spec: { versions } }), keeps ? certificate : undefined, live);
}

/** The fields of a resource that this CRD has no room for. */
export function unknownFields(crd: JsonMap, resource: JsonMap): string[] {
  const version = versionsOf(crd).find(({ name }) => String(resource.apiVersion).endsWith(`/${name}`));
  return prunedFields(resource, undefined, schemaOf(version));
}
