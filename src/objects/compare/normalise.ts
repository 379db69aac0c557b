import { asList, asMap, isMap, type JsonMap, mapValues, without } from '../../util/json.js';
import { isSecret } from '../kubernetes.js';
import {
  BOOKKEEPING,
  GIVEN,
  GUARD_MARKER,
  HELD,
  HELM_FILENAME,
  helmMarks,
  MANAGED_BY,
  RECORD,
  RECREATED,
  RESOURCE_POLICY,
} from '../marks.js';
import type { ObjectRef, Release } from '../refs.js';

const OF_HELM_AND_KUBERNETES =
  /^(?:meta\.helm\.sh\/|postrenderer\.helm\.sh\/|kubectl\.kubernetes\.io\/last-applied-configuration$|deployment\.kubernetes\.io\/revision$|deprecated\.daemonset\.template\.generation$)/;
const SERVER_METADATA = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'managedFields',
  'selfLink',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
];

/** They decide what deletes an object, and what that waits for. */
export const LIFECYCLE_LISTS = ['finalizers', 'ownerReferences'];

export function isMark(key: string): boolean {
  if (
    [MANAGED_BY, RECORD, GUARD_MARKER, RESOURCE_POLICY, HELD, RECREATED, GIVEN].includes(key) ||
    OF_HELM_AND_KUBERNETES.test(key)
  )
    return true;
  return Object.values(BOOKKEEPING).some((keys) => keys.test(key));
}

/** What an object says, without its identity, its status and the marks of who owns it. */
export function contentOf(ref: ObjectRef, object: JsonMap): JsonMap {
  const metadata = asMap(object.metadata);
  const unmarked = (map: unknown) => Object.fromEntries(Object.entries(asMap(map)).filter(([key]) => !isMark(key)));
  const content: JsonMap = {
    metadata: {
      labels: unmarked(metadata.labels),
      annotations: unmarked(metadata.annotations),
      ...Object.fromEntries(
        LIFECYCLE_LISTS.flatMap((key) => (asList(metadata[key]).length ? [[key, metadata[key]]] : [])),
      ),
    },
    ...without(object, ['apiVersion', 'kind', 'metadata', 'status']),
  };
  if (!isSecret(ref) || (!isMap(content.stringData) && !isMap(content.data))) return content;
  // Base64 may be wrapped over lines.
  const data = mapValues(asMap(content.data), (value) =>
    typeof value === 'string' ? value.replace(/\s/g, '') : value,
  );
  const encoded = mapValues(asMap(content.stringData), (value) => Buffer.from(String(value ?? '')).toString('base64'));
  return { ...without(content, ['stringData']), data: { ...data, ...encoded } };
}

/** The object as Helm sends it: with its marks, and without what an export from a cluster carries along. */
export function asHelmSends(ref: ObjectRef, object: JsonMap, release: Release): JsonMap {
  const metadata = without(asMap(object.metadata), [...SERVER_METADATA, 'namespace']);
  const marks = helmMarks(release);
  // Helm reads these as maps of texts to add its marks, and a null then is an empty text.
  const texts = (map: unknown) => mapValues(asMap(map), (value) => value ?? '');
  return {
    ...without(object, ['status']),
    metadata: {
      ...metadata,
      ...(ref.namespace ? { namespace: ref.namespace } : {}),
      labels: { ...texts(metadata.labels), ...marks.labels },
      annotations: { ...without(texts(metadata.annotations), [HELM_FILENAME, RECORD]), ...marks.annotations },
    },
  };
}

/** Tools keep whole copies of an object in its annotations, so those of a Secret are as secret as its data. */
export function isSecretField(ref: ObjectRef, shape: string): boolean {
  return isSecret(ref) && !/^(?:type|immutable|metadata\.(?:labels|finalizers|ownerReferences)(?:\..*)?)$/.test(shape);
}
