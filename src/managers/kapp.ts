import type { Manager } from './manager.js';

export const kapp: Manager = {
  name: 'kapp',
  title: 'kapp',
  labels: ['kapp.k14s.io/app'],
  fieldManagers: /^kapp$/,
  bookkeeping: /^kapp\.k14s\.io\//,
  protect: () => ({ annotations: { 'kapp.k14s.io/delete-strategy': 'orphan' } }),
  letGo: 'Annotate the object kapp.k14s.io/delete-strategy=orphan (--from sets it), then deploy the app without it.',
  afterwards: 'deploy the kapp app without it',
};
