import { createHash, scryptSync } from 'node:crypto';
import { formatPath } from '../../objects/compare/path.js';
import { isSecret, keyOf, type StringMap } from '../../objects/kubernetes.js';
import type { Observed } from '../../objects/manifests/observed.js';
import { HELM_FILENAME } from '../../objects/marks.js';
import type { Release } from '../../objects/refs.js';
import { passwordsIn } from '../../objects/secrets/passwords.js';
import { groupBy } from '../../util/collections.js';
import { asMap, isEmpty, isMap, toJson, without } from '../../util/json.js';

/** Reports are posted for review. A slow digest keeps a reader from trying passwords against that of a Secret. */
const SCRYPT = { bytes: 16, cost: 4096 };

/** What Helm would apply for this object, as a digest for each of its fields two levels down. What holds a password has one slow digest for all. */
export function digestsOf(object: Observed, release: Release): StringMap {
  const copies = object.copies.map((copy) => {
    const content = copy.content();
    const { annotations, ...metadata } = asMap(content.metadata);
    return { ...content, metadata: { ...metadata, annotations: without(asMap(annotations), [HELM_FILENAME]) } };
  });
  if (isSecret(object) || copies.some((copy) => passwordsIn(object, copy).length > 0)) {
    const salt = `${release.namespace}/${release.name} ${keyOf(object)}`;
    return { content: scryptSync(canonical(copies), salt, SCRYPT.bytes, { N: SCRYPT.cost }).toString('hex') };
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

/** JSON in which the order of keys makes no difference. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isMap(value)) return toJson(value);
  return `{${Object.keys(value)
    .sort()
    .map((key) => `${toJson(key)}:${canonical(value[key])}`)}}`;
}
