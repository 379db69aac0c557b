// Test files run in parallel, and two of them must not install one tool at once.
import { tool } from '../test/support/tools.js';

for (const name of [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kubectl',
  'helm3',
  'helm4',
  'node',
  'helmfile',
  'kustomize',
])
  tool(name);
