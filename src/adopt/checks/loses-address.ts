import { type Address, addressesOf, hasAddresses, isAmong, LOAD_BALANCER } from '../../objects/apps/addresses.js';
import type { Effect } from '../../objects/compare/prediction.js';
import { isReady, isSelectedBy, servicePortsOf } from '../../objects/workloads/pods.js';
import { isService } from '../../objects/workloads/workloads.js';
import { unique } from '../../util/collections.js';
import { type JsonMap, overlay } from '../../util/json.js';
import { some } from '../../util/text.js';
import { effectOn, isWritten, replacementOf, supersededOf } from '../plan/step.js';
import { valuesCommand, valuesFirst } from './advice.js';
import type { Check } from './check.js';
import { contentAfter, isAdoptedNow } from './outlook.js';

type Lost = { addresses: string[]; values: string | undefined; isPruned?: boolean };

export const losesAddress: Check<'loses-address', Lost> = {
  code: 'loses-address',
  severity: 'refuse',
  rule: {
    rendered(object, run) {
      const effect = hasAddresses(object) && isAdoptedNow(object, run) ? effectOn(object) : undefined;
      if (!effect?.changes.length) return [];
      // A cloud gives a Service that is created again another load balancer.
      const kept = addressesOf(object, withAllocated(effect)).filter(
        ({ name }) => !(replacementOf(object) && name === LOAD_BALANCER),
      );
      const gone = addressesOf(object, effect.before).filter((address) => !isAmong(address, kept));
      const isTakenOver = (address: Address) =>
        address.isMovable &&
        run.objects
          .filter((other) => other !== object && isWritten(other) && hasAddresses(other))
          .filter((other) => (other.kind === 'Certificate') === (object.kind === 'Certificate'))
          .some((other) => isAmong(address, addressesOf(other, contentAfter(other))));
      const addresses = unique(gone.filter((address) => !isTakenOver(address)).map(({ name }) => name));
      return addresses.length > 0 ? [{ addresses, values: valuesCommand(run) }] : [];
    },
    // Nobody can list the clients that call a Service by its name.
    deleted(object, run) {
      if (!isService(object) || supersededOf(object)?.isEarly !== false) return [];
      const pods = run.list('v1', 'Pod', object.namespace, 'whole') ?? [];
      const serves = pods.some(({ live }) => isReady(live) && isSelectedBy(run.read(object), live));
      return serves
        ? [
            {
              addresses: [`its name, ${object.name}.${object.namespace}.svc`],
              values: valuesCommand(run),
              isPruned: true,
            },
          ]
        : [];
    },
  },
  message: ({ addresses }) => `it would lose ${some(addresses)}`,
  remedy: ({ values, isPruned }) => [
    ...valuesFirst(values),
    {
      text: isPruned
        ? "Give the chart's Service that name."
        : 'Give the chart the live type, ports, hosts and certificates.',
    },
  ],
  allowWhen: 'where no client uses that address',
};

/** The server keeps the node port of a port that names none, which a merge without its reply does not show. */
function withAllocated({ write, before, after }: Effect): JsonMap {
  if (!isService(write.ref)) return after;
  const ports = servicePortsOf(after).map((port) => ({
    ...port,
    nodePort: port.nodePort || servicePortsOf(before).find(({ name }) => name === port.name)?.nodePort,
  }));
  return overlay(after, { spec: { ports } });
}
