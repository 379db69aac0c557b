import type { Manager } from './manager.js';

export const eks: Manager = {
  name: 'eks',
  title: 'an EKS add-on',
  fieldManagers: /^eks$/,
  marksAllAlike: true,
  letGo: 'Run `aws eks delete-addon --cluster-name CLUSTER --addon-name ADDON --preserve`.',
  afterwards: 'EKS can still change or delete it until you run `aws eks delete-addon --preserve`',
};
