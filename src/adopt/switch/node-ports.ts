/** Helm creates a renamed Service while the old one still has its node port. So the new one gets that port afterwards. */

import { keyOf, locatedOf, nameOf } from '../../objects/kubernetes.js';
import { isOwnedBy } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { serviceSpec } from '../../objects/typed.js';
import { servicePortsOf } from '../../objects/workloads/pods.js';
import { isService } from '../../objects/workloads/workloads.js';
import type { Switch } from '../../plan/switch.js';
import { unique } from '../../util/collections.js';
import { asList, asMap, dig, type JsonMap, without } from '../../util/json.js';
import { each } from '../../util/unread.js';
import { contentAfter } from '../checks/outlook.js';
import type { Facts } from '../facts.js';
import { type AdoptionStep, type DroppedStep, isWritten, supersededOf } from '../plan/step.js';
import { can } from '../route.js';

export const nodePortsOf = (service: JsonMap | undefined) =>
  servicePortsOf(service).flatMap(({ nodePort }) => nodePort || []);

export function withNodePortsPassed(facts: Facts, steps: AdoptionStep[], dropped: DroppedStep[]) {
  const takers = steps.filter(
    (step) => isService(step) && isWritten(step) && /nodePort/.test(step.rendered.document.text),
  );
  const leaving = dropped.filter(
    (step) => isService(step) && (step.state === 'owned' || supersededOf(step)) && takers.length > 0,
  );
  const holders = each([...leaving, ...leftByFailedRollback(facts, takers, [...steps, ...dropped])], (step) => ({
    step,
    live: facts.whole(step),
  })).filter(
    // A load balancer that stays needs its node ports.
    ({ step, live }) => step.deleted || serviceSpec(live).type === 'NodePort',
  );
  const switches: Switch[] = [];
  const passed = steps.map((step) => {
    const wanted = takers.includes(step) ? contentAfter(step) : undefined;
    const giving = holders.filter(({ live }) => nodePortsOf(live).some((port) => nodePortsOf(wanted).includes(port)));
    const [first] = giving;
    if (!first) return step;
    const taken = giving.flatMap(({ live }) => nodePortsOf(live)).filter((port) => nodePortsOf(wanted).includes(port));
    const prediction = step.prediction ?? { failures: [], findings: [] };
    const failures = prediction.failures.filter(
      (failure) => failure.cause !== 'rejected' || !failure.fields.some((field) => field.endsWith('.nodePort')),
    );
    if (!can(facts.options.route, 'follow-helm')) {
      const failure = { cause: 'node-port', port: taken[0] ?? 0, holder: nameOf(first.step) } as const;
      return { ...step, prediction: { ...prediction, failures: [...failures, failure] } };
    }
    const ports = asList(dig(wanted, 'spec', 'ports')).map(asMap);
    switches.push({
      ...locatedOf(step),
      document: step.rendered.content(),
      held: {
        ports: ports.map((port) => (taken.includes(Number(port.nodePort)) ? without(port, ['nodePort']) : port)),
      },
      final: { ports },
      awaits: {
        type: 'node-ports',
        holders: giving.map((one) => ({ ...locatedOf(one.step), stays: !one.step.deleted })),
      },
      lingering: [],
    });
    return { ...step, prediction: { ...prediction, failures } };
  });
  return { steps: passed, switches };
}

/** A plain rollback that has failed on the node port leaves the holder live, and in no current manifest. */
function leftByFailedRollback({ options, list, release }: Facts, takers: AdoptionStep[], known: ObjectRef[]) {
  const namespaces = options.route === 'rollback' ? unique(takers.map(({ namespace }) => namespace)) : [];
  return each(namespaces, (namespace) => list('v1', 'Service', namespace, 'whole') ?? [])
    .flat()
    .filter((one) => isOwnedBy(one.live.metadata, release) && !known.some((other) => keyOf(other) === keyOf(one)))
    .map((one) => ({ ...one, deleted: false }));
}
