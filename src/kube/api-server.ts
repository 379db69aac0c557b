import type { ClusterRef } from '../objects/refs.js';
import type { RunContext } from '../system/context.js';
import type { Client } from './client.js';
import type { Discovery } from './discovery.js';
import type { OpenApi } from './openapi.js';

/** A connection to one cluster's API server. */
export interface ApiServer {
  ref: ClusterRef;
  /** The one that was named, or else the context's. */
  namespace: string;
  context: RunContext;
  client: Client;
  discovery: Discovery;
  openApi: OpenApi;
  /** Who the server says we are; undefined when it names nobody. */
  identity(): Promise<string | undefined>;
}
