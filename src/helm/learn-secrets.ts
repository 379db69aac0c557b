import type { ApiServer } from '../kube/api-server.js';
import { isCrd } from '../objects/kubernetes.js';
import type { Rendered } from '../objects/manifests/objects.js';
import { mayHoldPassword } from '../objects/secrets/password-text.js';

/** Tells the run what is secret in these manifests. Parsing is the cost of a large chart, so most are not parsed. */
export function learnSecrets({ context: { secrecy }, namespace }: ApiServer, objects: () => Rendered[]): void {
  for (const object of ifValid(objects) ?? []) {
    const ref = { ...object, namespace: object.namespace ?? namespace };
    const content = !isCrd(ref) && mayHoldPassword(object.document.text) ? ifValid(object.content) : undefined;
    secrecy.learn(ref, content ?? {});
  }
}

/** What does not parse is reported by the step that needs it, in its own words. */
function ifValid<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}
