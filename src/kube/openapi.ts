import { METADATA_ONLY, Schema } from '../objects/compare/schema.js';
import { isCustomResource, type Located } from '../objects/kubernetes.js';
import { memoized } from '../system/async.js';
import { Failure } from '../util/errors.js';
import { hasCode } from './api-error.js';
import type { Client } from './client.js';
import { apiPath } from './discovery.js';

/** The server's own account of how each kind merges. A document is large, so each is read once, when first needed. */
export class OpenApi {
  constructor(private readonly client: Client) {}

  async schemaOf(object: Located): Promise<Schema> {
    const { apiVersion } = object.resource;
    // These hold nothing but text.
    if (apiVersion === 'v1' && ['Secret', 'ConfigMap'].includes(object.kind)) return METADATA_ONLY;
    const schema = Schema.of(await this.document(apiVersion), apiVersion, object.kind);
    // The server publishes a CRD's schema some time after it serves the kind.
    if (schema || isCustomResource(object)) return schema ?? METADATA_ONLY;
    throw new Failure(
      `the server's /openapi/v3 does not describe ${object.kind} in ${apiVersion}`,
      'Check that `kubectl explain` works for that kind.',
    );
  }

  private readonly document = memoized(async (apiVersion) => {
    const path = `/openapi/v3${apiPath(apiVersion)}`;
    return this.client.request({ method: 'GET', path, doing: `read ${path}` }).catch((error: unknown) => {
      if (hasCode(error, 404)) return {};
      throw error;
    });
  });
}
