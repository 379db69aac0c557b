import type { Manager } from './manager.js';

export const pulumi: Manager = {
  name: 'pulumi',
  title: 'Pulumi',
  labels: ['app.kubernetes.io/managed-by=pulumi'],
  fieldManagers: /^pulumi-(?:resource-)?kubernetes/,
  marksAllAlike: true,
  letGo: 'Set `retainOnDelete: true`, run `pulumi up`, then remove the resource from the program.',
  afterwards: 'Pulumi can still delete it until it is out of the stack',
};
