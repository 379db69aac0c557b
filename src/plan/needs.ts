import { type Located, PODS } from '../objects/kubernetes.js';
import type { ObjectRef } from '../objects/refs.js';
import type { Plan } from './plan.js';

export interface Need {
  verb: string;
  target: Located;
}

export function needsOf(plan: Plan): Need[] {
  const onPods = (verbs: string[], workloads: ObjectRef[]) =>
    workloads.flatMap(({ namespace }) =>
      verbs.map((verb) => ({ verb, target: { apiVersion: 'v1', kind: 'Pod', namespace, name: '*', resource: PODS } })),
    );
  return plan.flatMap((operation): Need[] => {
    switch (operation.type) {
      case 'write':
        return operation.actions.map(({ type, target }) => ({ verb: type === 'replace' ? 'update' : type, target }));
      case 'label-pods':
        return operation.optional ? [] : onPods(['list', 'patch'], operation.objects);
      case 'set-claims':
        return operation.objects.map((target) => ({ verb: 'patch', target }));
      case 'prune':
        return operation.objects.map((target) => ({ verb: 'delete', target }));
      case 'helm':
        return operation.meanwhile.flatMap((then) => {
          if (then.type === 'roll-pods') return onPods(['list', 'delete'], then.objects);
          return then.type === 'prune' ? needsOf([then]) : then.objects.map((target) => ({ verb: 'patch', target }));
        });
      default:
        return [];
    }
  });
}
