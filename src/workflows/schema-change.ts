import { qualifiedName } from '../cluster/discovery.js';
import { readObject } from '../cluster/objects.js';
import { isCrd } from '../kubernetes.js';
import type { Rendered } from '../manifests/objects.js';
import { differences } from '../parity/compare.js';
import { contentOf } from '../parity/normalise.js';
import { overlay } from '../parity/overlay.js';
import type { Observed } from './observe.js';
import type { Session } from './session.js';

export interface Findings {
  failures: string[];
  warnings: string[];
}

const CRDS = { apiVersion: 'apiextensions.k8s.io/v1', plural: 'customresourcedefinitions', namespaced: false };

/** Helm applies a changed CRD before its resources, so what today's schema refuses may pass: that is only a warning. */
export async function allowForNewSchema(
  session: Session,
  render: Rendered[],
  object: Observed,
  findings: Findings,
): Promise<Findings> {
  if (findings.failures.length === 0) return findings;
  const name = qualifiedName(object.resource);
  const crd = render.findLast((candidate) => isCrd(candidate) && candidate.name === name);
  if (!crd) return findings;
  const ref = { apiVersion: CRDS.apiVersion, kind: crd.kind, namespace: '', name, resource: CRDS };
  const live = contentOf(ref, (await readObject(session.client, ref, 'whole')) ?? {});
  if (differences(live.spec, overlay(live, contentOf(ref, crd.content()), undefined, true).spec).length === 0)
    return findings;
  const warning = `cannot be rehearsed, because this render changes its CRD. Under the present one Helm would fail: ${findings.failures.join('; ')}`;
  return { failures: [], warnings: [...findings.warnings, warning] };
}
