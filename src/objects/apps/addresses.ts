/** By what the world outside reaches a Service or a route. */

import { dig, type JsonMap } from '../../util/json.js';
import { valuesAt } from '../compare/path.js';
import { groupOf } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { ingressSpec, metadataOf, serviceSpec } from '../typed.js';

export interface Address {
  /** Another object of the run may take a host or a certificate over. A load balancer or a node port stays with its Service. */
  isMovable: boolean;
  /** In words, and the same for the same address. */
  name: string;
}

export const LOAD_BALANCER = 'its load balancer';

type Reader = (object: JsonMap) => Address[];

const own = (name: string): Address => ({ isMovable: false, name });
const host = (name: unknown): Address => ({ isMovable: true, name: `the host ${String(name).toLowerCase()}` });
const certificate = (name: unknown): Address => ({ isMovable: true, name: `the certificate ${name}` });
const annotations = (object: JsonMap, key: RegExp) =>
  Object.entries(metadataOf(object).annotations ?? {}).filter(([name]) => key.test(name));

/** These decide which load balancer, address or certificate a cloud gives it. */
const OF_THE_CLOUD =
  /(?:load-?balancer-(?:type|internal|scheme|name|ssl-cert|eip-allocations|ipv4|id)|loadBalancerIPs|lb-ipam-ips|static-ip-name|certificate-arn|managed-certificates|pre-shared-cert|alb\.ingress\.kubernetes\.io\/(?:scheme|group\.name))$/;

function annotated(object: JsonMap): Address[] {
  return [
    ...annotations(object, OF_THE_CLOUD).map(([key, value]) => own(`${key}=${value}`)),
    ...annotations(object, /^external-dns\..*\/hostname$/).flatMap(([, hosts]) =>
      hosts.split(/\s*,\s*/).map((name) => host(name.replace(/\.$/, ''))),
    ),
  ];
}

const READERS: Record<string, Reader> = {
  '/Service'(service) {
    const { type, loadBalancerIP, loadBalancerClass, externalIPs = [], ports = [] } = serviceSpec(service);
    const isBalanced = type === 'LoadBalancer';
    const nodePorts = isBalanced || type === 'NodePort' ? ports.map(({ nodePort }) => nodePort) : [];
    return [
      ...(isBalanced ? [own(LOAD_BALANCER)] : []),
      ...(isBalanced && loadBalancerClass ? [own(`the load balancer of class ${loadBalancerClass}`)] : []),
      ...[...(isBalanced && loadBalancerIP ? [loadBalancerIP] : []), ...externalIPs].map((ip) =>
        own(`the address ${ip}`),
      ),
      ...nodePorts.filter(Boolean).map((port) => own(`the node port ${port}`)),
    ];
  },
  'networking.k8s.io/Ingress'(ingress) {
    const { ingressClassName, rules = [], tls = [] } = ingressSpec(ingress);
    const named = ingressClassName ?? annotations(ingress, /\/ingress\.class$/)[0]?.[1];
    return [
      ...(named ? [own(`the load balancer of class ${named}`)] : []),
      ...rules.map((rule) => host(rule.host || '*')),
      ...tls.flatMap(({ hosts = ['*'], secretName = 'of its controller' }) =>
        hosts.map((name) => certificate(`${secretName} for ${name}`)),
      ),
    ];
  },
  'gateway.networking.k8s.io/Gateway': (gateway) => [
    ...valuesAt(gateway, 'spec.gatewayClassName').map((name) => own(`the load balancer of class ${name}`)),
    ...valuesAt(gateway, 'spec.addresses.value').map((ip) => own(`the address ${ip}`)),
    ...valuesAt(gateway, 'spec.listeners').map((listener) => host(dig(listener, 'hostname') ?? '*')),
    ...valuesAt(gateway, 'spec.listeners.tls.certificateRefs.name').map(certificate),
  ],
  'route.openshift.io/Route': (route) => [
    ...valuesAt(route, 'spec.host').map(host),
    ...(dig(route, 'spec', 'tls') ? [own('its TLS')] : []),
    ...(dig(route, 'spec', 'tls', 'certificate') ? [own('its certificate')] : []),
  ],
  'traefik.io/IngressRoute': (route) => [
    ...valuesAt(route, 'spec.routes.match').flatMap(
      (rule) =>
        String(rule)
          .match(/(?<=Host\(`)[^`]+/g)
          ?.map(host) ?? [],
    ),
    ...valuesAt(route, 'spec.tls.secretName').map(certificate),
  ],
  'networking.istio.io/VirtualService': (route) => valuesAt(route, 'spec.hosts').map(host),
  'cert-manager.io/Certificate': (wanted) =>
    valuesAt(wanted, 'spec.dnsNames').map((name) => certificate(`${dig(wanted, 'spec', 'secretName')} for ${name}`)),
};

const gatewayRoute: Reader = (route) => [
  ...(dig(route, 'spec', 'hostnames') ? valuesAt(route, 'spec.hostnames') : ['*']).map(host),
  ...valuesAt(route, 'spec.parentRefs.name').map((name) => own(`the Gateway ${name}`)),
];

function readerOf({ apiVersion, kind }: ObjectRef): Reader | undefined {
  const group = groupOf(apiVersion);
  return group === 'gateway.networking.k8s.io' && kind.endsWith('Route') ? gatewayRoute : READERS[`${group}/${kind}`];
}

export function hasAddresses(ref: ObjectRef): boolean {
  return readerOf(ref) !== undefined;
}

export function addressesOf(ref: ObjectRef, object: JsonMap): Address[] {
  const read = readerOf(ref);
  return read ? [...read(object), ...annotated(object)] : [];
}

/**
 * Whether an address is among those, also under a wildcard. A rule for every host does not count, since a chart
 * renders one when it was given no host.
 */
export function isAmong({ name }: Address, others: Address[]): boolean {
  const wildcard = name.replace(/[^ .]+(?=\.\S*$)/, '*');
  return others.some((other) => other.name === name || other.name === wildcard);
}
