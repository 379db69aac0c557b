import { BOOKKEEPING } from '../../objects/marks.js';
import type { Manager } from './manager.js';

export const addonManager: Manager = {
  name: 'addon-manager',
  title: 'the add-on manager',
  labels: ['addonmanager.kubernetes.io/mode=Reconcile'],
  bookkeeping: BOOKKEEPING.addonManager,
  protect: () => ({ labels: { 'addonmanager.kubernetes.io/mode': 'EnsureExists' } }),
  marksAllAlike: true,
  letGo:
    "Set the label addonmanager.kubernetes.io/mode=EnsureExists in the add-on's file and on the object (--from sets the latter).",
  afterwards: "set mode EnsureExists in the add-on's file too, or the add-on manager reverts it",
};
