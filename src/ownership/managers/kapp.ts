import { BOOKKEEPING } from '../../objects/marks.js';
import type { Manager } from './manager.js';

export const kapp: Manager = {
  name: 'kapp',
  title: 'kapp',
  labels: ['kapp.k14s.io/app'],
  fieldManagers: /^kapp$/,
  bookkeeping: BOOKKEEPING.kapp,
  protect: () => ({ annotations: { 'kapp.k14s.io/delete-strategy': 'orphan' } }),
  letGo: '--from sets kapp.k14s.io/delete-strategy=orphan. Deploy the app without the object only after that.',
  afterwards: 'deploy the kapp app without it',
};
