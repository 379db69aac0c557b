import type { Manager } from './manager.js';

export const crossplane: Manager = {
  name: 'crossplane',
  title: 'Crossplane',
  // The second is its name where it does not apply server-side.
  fieldManagers: /^(?:provider-kubernetes\/.+|crossplane-kubernetes-provider)$/,
  letGo: `Crossplane has no mark that stops deletion. Set managementPolicies: ["Observe"] on the Object that holds it, or in the Composition that makes that, and then delete the Object.`,
  afterwards: 'Crossplane reverts it, and deletes it with its Object, until that has managementPolicies: ["Observe"]',
};
