import type { Cluster } from '../helm/cluster.js';
import { type Write, writeObject } from '../kube/objects.js';
import type { Depth, PartialObject } from '../objects/kubernetes.js';
import { FIELD_MANAGER } from '../objects/marks.js';
import { asMap, type JsonMap } from '../util/json.js';
import { type Action, type Precondition, touchesContent } from './action.js';

/** Asks the server what it would say to an action. */
export function dryRunAction({ client }: Cluster, action: Action): Promise<PartialObject | undefined> {
  return writeObject(client, action.target, requestFor(action, undefined, true));
}

export function depthOf(action: Action): Depth {
  return touchesContent(action) || (action.type === 'patch' && action.preserves) ? 'whole' : 'metadata';
}

export function requestFor(action: Action, precondition: Precondition | undefined, dryRun = false): Write {
  const depth = depthOf(action);
  const mode = dryRun ? { dryRun: 'All' } : undefined;
  if (action.type === 'delete') {
    const propagationPolicy = action.orphan ? 'Orphan' : 'Background';
    // With a body, the server reads the options of a delete from there alone.
    const body = { propagationPolicy, preconditions: precondition, dryRun: mode && [mode.dryRun] };
    return { type: 'delete', body, query: { ...mode }, depth };
  }
  // Without this the server parses each write a second time, for warnings that we do not show.
  const query = { fieldManager: action.fieldManager ?? FIELD_MANAGER, fieldValidation: 'Ignore', ...mode };
  const conditional = (object: JsonMap) => ({ ...object, metadata: { ...asMap(object.metadata), ...precondition } });
  if (action.type !== 'patch') return { type: action.type, body: conditional(action.body), query, depth };
  return { type: 'merge', body: conditional(action.patch), query, depth, subresource: action.subresource };
}
