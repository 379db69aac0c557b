import { addonManager } from './addon-manager.js';
import { applyset } from './applyset.js';
import { argocd } from './argocd.js';
import { configSync } from './config-sync.js';
import { controller } from './controller.js';
import { crossplane } from './crossplane.js';
import { eks } from './eks.js';
import { flux } from './flux.js';
import { k3s } from './k3s.js';
import { kapp } from './kapp.js';
import { kpt } from './kpt.js';
import { kro } from './kro.js';
import { kyverno } from './kyverno.js';
import type { Manager } from './manager.js';
import { olm } from './olm.js';
import { pulumi } from './pulumi.js';
import { rancher } from './rancher.js';
import { resourceset } from './resourceset.js';
import { terraform } from './terraform.js';

/** Where two managers have marked an object, the first in this list is named first. */
export const MANAGERS: Manager[] = [
  flux,
  resourceset,
  argocd,
  kro,
  applyset,
  kapp,
  rancher,
  k3s,
  addonManager,
  configSync,
  kpt,
  crossplane,
  kyverno,
  eks,
  olm,
  terraform,
  pulumi,
  controller,
];
