/** Imitations of the marks and resources of the managers that `test/managers` runs for real. */

import { expect } from 'chai';
import { ok } from './exec.js';
import { installCrd } from './objects.js';

/** A CRD that takes any content, a status too. */
export function looseCrd(group, kind, scope = 'Namespaced') {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { kind, plural }, versions: [{ name: 'v1', served: true, storage: true, schema }] },
  };
}

/** Installs a manager's kind, and gives a function that applies one resource of it. */
export async function imitate(user, group, kind, scope) {
  await installCrd(user, looseCrd(group, kind, scope));
  return (name, { metadata, ...fields }) =>
    user.apply({ apiVersion: `${group}/v1`, kind, metadata: { name, ...metadata }, ...fields });
}

export const sh = (user, command) => ok(user.run('sh', ['-c', command]));
export const suspendIn = ({ stderr }) => /To suspend it, run: (kubectl .*?) \[manager-active\]/.exec(stderr)[1];

/** The open step, on which `verify` and `scan` agree. */
export async function stillToDo(user) {
  const [verified, scanned] = await Promise.all([
    ok(user.report(['verify', 'web'])),
    user.report(['scan', '--release', 'web', '--fail-on', 'unfinished']),
  ]);
  const [step] = verified.report.objects.flatMap((object) => object.stillToDo ?? []);
  expect(scanned.code).to.equal(step ? 4 : 0);
  if (step) expect(scanned.report.problems.find(({ code }) => code === 'unfinished').message).to.include(step.step);
  return step;
}
