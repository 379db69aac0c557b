import { Schema } from '../../src/objects/compare/schema.js';

const merged = (key, items, more) => ({
  'x-kubernetes-patch-strategy': 'merge',
  'x-kubernetes-patch-merge-key': key,
  items: { properties: items },
  ...more,
});
const quantities = {
  additionalProperties: { $ref: '#/components/schemas/io.k8s.apimachinery.pkg.api.resource.Quantity' },
};
const container = { env: merged('name', {}), resources: { properties: { requests: quantities } } };
const pod = {
  containers: merged('name', container),
  imagePullSecrets: merged('name', {}),
  volumes: merged('name', {}, { 'x-kubernetes-patch-strategy': 'merge,retainKeys' }),
};

/** As much of the server's OpenAPI as the unit tests need: a Pod, a workload and a Service in one. */
export const SCHEMA = new Schema({
  properties: {
    spec: {
      properties: {
        ...pod,
        ports: merged(
          'port',
          { protocol: { default: 'TCP' } },
          { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['port', 'protocol'] },
        ),
        selector: { 'x-kubernetes-map-type': 'atomic' },
        template: { properties: { spec: { properties: pod } } },
      },
    },
  },
});
