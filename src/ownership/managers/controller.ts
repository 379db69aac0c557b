import type { LiveMetadata } from '../../objects/kubernetes.js';
import { type Manager, type OwnerMark, ownerReference } from './manager.js';

/** An ownerReference to these counts for their own manager. */
const NAMED_OWNERS = /^(?:operators\.coreos\.com|kro\.run)\//;

export const controller: Manager = {
  name: 'controller',
  title: 'a controller',
  detect: (metadata) =>
    ownerReference(metadata, ({ controller, apiVersion }) => controller === true && !NAMED_OWNERS.test(apiVersion)),
  endsWithMarks: true,
  letGo:
    'Delete the owner with `kubectl delete --cascade=orphan`, or configure it to stop managing the object and remove the ownerReference.',
  afterwards: 'its ownerReference stays: deleting that owner deletes it too, unless you pass --cascade=orphan',
};

/** Owners that a mark suggests and does not prove. They earn a warning, and need no `--from`. */
export function hintsOn(metadata: LiveMetadata): OwnerMark[] {
  const evidence = ownerReference(
    metadata,
    ({ controller, apiVersion }) => !controller && !NAMED_OWNERS.test(apiVersion),
  );
  return evidence ? [{ manager: { name: 'controller', title: 'an owner' }, evidence }] : [];
}
