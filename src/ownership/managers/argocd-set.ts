/** An ApplicationSet writes each of its Applications back to its template, unless it is told to ignore a field. */

import { controllerOf, groupOf, type LiveObject } from '../../objects/kubernetes.js';
import { asList, asText, dig } from '../../util/json.js';
import { patching, refOfResource } from './commands.js';
import type { HeldObject, Hold, OwnResource } from './manager.js';

export const ARGO_GROUP = 'argoproj.io';

const AUTOMATED = '/spec/syncPolicy/automated';

export function applicationSetOf({ metadata }: LiveObject): OwnResource | undefined {
  const owner = controllerOf(metadata);
  return owner?.kind === 'ApplicationSet' && groupOf(owner.apiVersion) === ARGO_GROUP
    ? { group: ARGO_GROUP, kind: owner.kind, namespace: metadata.namespace, name: owner.name }
    : undefined;
}

export function syncsByItself(spec: unknown): boolean {
  const automated = dig(spec, 'syncPolicy', 'automated');
  return Boolean(automated) && dig(automated, 'enabled') !== false;
}

export function holdOfSet(set: LiveObject, { name }: HeldObject): Hold {
  const given = dig(set.spec, 'ignoreApplicationDifferences');
  const next = { text: 'take it out of the generator' };
  const isIgnored = asList(given).some((rule) => {
    const jq = asList(dig(rule, 'jqPathExpressions')).map((path) => String(path).replaceAll('.', '/'));
    const paths = [...asList(dig(rule, 'jsonPointers')), ...jq];
    return (dig(rule, 'name') || name) === name && paths.some((path) => `${AUTOMATED}/`.startsWith(`${path}/`));
  });
  if (isIgnored) return { next };
  // The rule names this one Application, so the others go on as before.
  const rule = { name, jsonPointers: [AUTOMATED] };
  const path = '/spec/ignoreApplicationDifferences';
  const add = given ? { op: 'add', path: `${path}/-`, value: rule } : { op: 'add', path, value: [rule] };
  const suspend = [patching(refOfResource(set), [add])];
  return { next, threat: { text: 'writes it back to its template', suspend, editsSource: given !== undefined } };
}

/** Where a patch of the template or a policy may say otherwise, we go by the Application as it is. */
export function turnsSyncOn({ spec }: LiveObject): boolean {
  const isPatched = asText(dig(spec, 'templatePatch'))?.includes('syncPolicy');
  const onlyCreates = /^create-(?:only|delete)$/.test(String(dig(spec, 'syncPolicy', 'applicationsSync')));
  return syncsByItself(dig(spec, 'template', 'spec')) && !isPatched && !onlyCreates;
}
