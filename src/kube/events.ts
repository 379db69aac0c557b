import type { LiveObject } from '../objects/kubernetes.js';
import { eventNamespace } from '../objects/kubernetes.js';
import { FIELD_MANAGER } from '../objects/marks.js';
import type { ObjectRef } from '../objects/refs.js';
import { mapLimited } from '../system/async.js';
import { truncate } from '../util/text.js';
import { ApiError } from './api-error.js';
import type { Client } from './client.js';
import { listObjects } from './list.js';

/** An Event costs the server as much as a stamp, and expires within the hour. The record is the lasting account. */
const MAX_EVENTS = 100;

/** Best effort: whatever happens to an Event, the run stands. */
export async function emitEvents(
  client: Client,
  objects: (ObjectRef & { uid: string })[],
  reason: string,
  message: string,
) {
  const now = new Date().toISOString();
  const refusing = new Set<string>();
  const emit = async (object: ObjectRef & { uid: string }) => {
    const namespace = eventNamespace(object);
    if (refusing.has(namespace)) return;
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { generateName: `${FIELD_MANAGER}-`, namespace },
      involvedObject: object,
      type: 'Normal',
      reason,
      message: truncate(message, 1000),
      source: { component: FIELD_MANAGER },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/events`;
    try {
      await client.request({
        method: 'POST',
        path,
        body: JSON.stringify(event),
        doing: 'emit an Event',
        noRetry: true,
      });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      refusing.add(namespace);
    }
  };
  await mapLimited(objects.slice(0, MAX_EVENTS), client.concurrency, emit).catch(() => {});
}

/** The namespace's Events of the type Warning, oldest first. */
export async function listWarnings(client: Client, namespace: string): Promise<LiveObject[]> {
  const events = { apiVersion: 'v1', plural: 'events', namespaced: true };
  const found = await listObjects(client, events, { namespace, depth: 'whole', fieldSelector: 'type=Warning' });
  return found.sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion));
}
