import { differences } from '../compare/compare.js';
import { contentOf } from '../compare/normalise.js';
import { overlay } from '../compare/overlay.js';
import { qualifiedName } from '../kube/discovery.js';
import { readObject } from '../kube/objects.js';
import type { Rendered } from '../manifests/objects.js';
import { isCrd } from '../model/kubernetes.js';
import { memoized } from '../system/async.js';
import type { Observed } from './observe.js';
import type { Session } from './session.js';

export interface Findings {
  failures: string[];
  warnings: string[];
}

const CRDS = { apiVersion: 'apiextensions.k8s.io/v1', plural: 'customresourcedefinitions', namespaced: false };

export type SchemaAllowance = (object: Observed, findings: Findings) => Promise<Findings>;

/** Helm applies a changed CRD before its resources, so what today's schema refuses may pass: that is only a warning. */
export function schemaAllowance(session: Session, render: Rendered[]): SchemaAllowance {
  const changes = memoized(async (name) => {
    const crd = render.findLast((candidate) => isCrd(candidate) && candidate.name === name);
    if (!crd) return false;
    const ref = { apiVersion: CRDS.apiVersion, kind: crd.kind, namespace: '', name, resource: CRDS };
    const live = contentOf(ref, (await readObject(session.client, ref, 'whole')) ?? {});
    return differences(live.spec, overlay(live, contentOf(ref, crd.content()), undefined, true).spec).length > 0;
  });
  return async (object, findings) => {
    if (findings.failures.length === 0 || !(await changes(qualifiedName(object.resource)))) return findings;
    const warning = `cannot be rehearsed, because this render changes its CRD. Under the present one Helm would fail: ${findings.failures.join('; ')}`;
    return { failures: [], warnings: [...findings.warnings, warning] };
  };
}
