/** An ApplicationSet writes each of its Applications back to its template, unless it is told to ignore a field. */

import { controllerOf, groupOf, type LiveObject } from '../../objects/kubernetes.js';
import { anyMap, flag, reader, text } from '../../objects/shape.js';
import type { JsonMap } from '../../util/json.js';
import { patching, refOfResource } from './commands.js';
import type { HeldObject, Intent, OwnResource } from './manager.js';

export const ARGO_GROUP = 'argoproj.io';

const AUTOMATED = '/spec/syncPolicy/automated';

/** Of an Application, or of an ApplicationSet. */
export const argoSpec = reader(
  {
    syncPolicy: { automated: { enabled: flag }, applicationsSync: text },
    ignoreApplicationDifferences: [{ name: text, jsonPointers: [text], jqPathExpressions: [text] }],
    template: anyMap,
    templatePatch: text,
  },
  'spec',
);

export function applicationSetOf({ metadata }: LiveObject): OwnResource | undefined {
  const owner = controllerOf(metadata);
  return owner?.kind === 'ApplicationSet' && groupOf(owner.apiVersion) === ARGO_GROUP
    ? { group: ARGO_GROUP, kind: owner.kind, namespace: metadata.namespace, name: owner.name }
    : undefined;
}

export function syncsByItself(application: JsonMap | undefined): boolean {
  const automated = argoSpec(application).syncPolicy?.automated;
  return automated !== undefined && automated.enabled !== false;
}

export function intentOfSet(set: LiveObject, { name }: HeldObject): Intent {
  const given = argoSpec(set).ignoreApplicationDifferences;
  const next = { text: 'take it out of the generator' };
  const isIgnored = given?.some(({ name: only, jsonPointers = [], jqPathExpressions = [] }) => {
    const paths = [...jsonPointers, ...jqPathExpressions.map((path) => path.replaceAll('.', '/'))];
    return (only || name) === name && paths.some((path) => `${AUTOMATED}/`.startsWith(`${path}/`));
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
export function turnsSyncOn(set: LiveObject): boolean {
  const { template, templatePatch, syncPolicy } = argoSpec(set);
  const onlyCreates = /^create-(?:only|delete)$/.test(syncPolicy?.applicationsSync ?? '');
  return syncsByItself(template) && !templatePatch?.includes('syncPolicy') && !onlyCreates;
}
