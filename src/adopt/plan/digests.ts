import { createHash, scryptSync } from 'node:crypto';
import { currentRevision, installed } from '../../helm/releases/history.js';
import { formatPath } from '../../objects/compare/path.js';
import { isSecret, keyOf, type StringMap } from '../../objects/kubernetes.js';
import type { Observed } from '../../objects/manifests/observed.js';
import { HELM_FILENAME } from '../../objects/marks.js';
import { passwordsIn } from '../../objects/secrets/passwords.js';
import { groupBy, unique } from '../../util/collections.js';
import { asList, asMap, canonical, dig, isEmpty, isMap, without } from '../../util/json.js';
import { remembered } from '../../util/unread.js';
import type { Facts } from '../facts.js';
import { UNKNOWN_VALUE, unknownIn, withoutUnknown } from './unknown.js';

/** Reports are posted for review. A slow digest keeps a reader from trying passwords against that of a Secret. */
const SCRYPT = { bytes: 16, cost: 4096 };

/** What Helm would apply for this object, as a digest for each of its fields two levels down. What holds a password has one slow digest for all. */
export function digestsOf(facts: Facts, object: Observed): { digests: StringMap; unknown?: string[] } {
  const unknown = unique(object.copies.flatMap((copy) => unknownIn(facts, object, copy)));
  const digests = fieldDigests(facts, unknown.includes('/metadata/name') ? { ...object, name: UNKNOWN_VALUE } : object);
  // A field may be random only in part, so what it is rendered from must stay the same.
  return unknown.length > 0
    ? { digests: { ...digests, 'chart and values': inputDigest(facts) }, unknown }
    : { digests };
}

const slowDigest = (value: unknown, salt: string) =>
  scryptSync(canonical(value), salt, SCRYPT.bytes, { N: SCRYPT.cost }).toString('hex');

const inputDigest = remembered(({ source, history, release }: Facts) => {
  const { chart = {}, values } = source.rerender(currentRevision(installed(history)), 'again') ?? {};
  const files = [...asList(chart.templates), ...asList(chart.files)].map((file) => [
    dig(file, 'name'),
    dig(file, 'data'),
  ]);
  return slowDigest(
    [files.sort(), chart.values, dig(chart, 'lock', 'digest') ?? null, values],
    `${release.namespace}/${release.name}`,
  );
});

function fieldDigests(facts: Facts, object: Observed): StringMap {
  const { release } = facts;
  const copies = object.copies.map((copy) => {
    const content = withoutUnknown(copy.content(), unknownIn(facts, object, copy));
    const { annotations, ...metadata } = asMap(content.metadata);
    return { ...content, metadata: { ...metadata, annotations: without(asMap(annotations), [HELM_FILENAME]) } };
  });
  if (isSecret(object) || copies.some((copy) => passwordsIn(object, copy).length > 0)) {
    const salt = `${release.namespace}/${release.name} ${keyOf(object)}`;
    return { content: slowDigest(copies, salt) };
  }
  const fields = copies.flatMap((copy) =>
    Object.entries(copy).flatMap(([key, value]: [string, unknown]) =>
      isMap(value) && !isEmpty(value)
        ? Object.entries(value).map(([inner, field]) => ({ path: formatPath([key, inner]), value: field }))
        : [{ path: key, value }],
    ),
  );
  const digest = (values: unknown) => createHash('sha256').update(canonical(values)).digest('hex').slice(0, 32);
  return Object.fromEntries(groupBy(fields, ({ path }) => path).map((same) => [same[0].path, digest(same)]));
}
