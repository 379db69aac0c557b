/** What Helm is given while a Service waits for its switch. */

import { keyOf, nameOf, someNames, uniqueByKey } from '../../objects/kubernetes.js';
import { type Edit, editStream, quote } from '../../objects/manifests/edit.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import { servicePortsOf } from '../../objects/workloads/pods.js';
import type { Switch } from '../../plan/switch.js';
import { type Finding, notice } from '../../util/findings.js';
import { asList, asMap, dig, isEmpty, type JsonMap, without } from '../../util/json.js';
import { some } from '../../util/text.js';
import { predecessorOf } from '../checks/endpoint-gaps.js';

/** The chart's document with the values that the Service holds. A port keeps the chart's spelling otherwise. */
function withHeldSpec({ held }: Switch, document: JsonMap): JsonMap {
  const heldPorts = servicePortsOf({ spec: held });
  const ports = asList(dig(document, 'spec', 'ports')).map((port, index) => {
    const waiting = predecessorOf(servicePortsOf(document)[index] ?? {}, heldPorts);
    if (!waiting) return port;
    const { targetPort, nodePort } = waiting;
    return { ...without(asMap(port), nodePort ? [] : ['nodePort']), ...(targetPort && { targetPort }) };
  });
  return { ...document, spec: { ...asMap(document.spec), ...held, ...('ports' in held && { ports }) } };
}

/** A manifest with the held Services and the lingering workloads. Should the run end early, it says what is live. */
export function withSwitches(text: string, namespace: string, switches: Switch[]): string {
  if (switches.length === 0) return text;
  const objects = readObjects({ file: 'the render', text }, { trusted: true });
  const edits = objects.flatMap((object): [Rendered, Edit][] => {
    const key = keyOf({ ...object, namespace: object.namespace ?? namespace });
    const waiting = object.hook ? [] : switches.filter((one) => keyOf(one) === key && !isEmpty(one.held));
    return waiting.length > 0
      ? [[object, { content: waiting.reduce((document, one) => withHeldSpec(one, document), object.content()) }]]
      : [];
  });
  const lingering = uniqueByKey(switches.flatMap((one) => one.lingering)).map(
    ({ document }) => `\n---\n# Kept by kubectl-adopt until the new pods are ready\n${quote(document)}\n`,
  );
  return editStream(text, objects, new Map(edits)) + lingering.join('');
}

export function saySwitch({ awaits, lingering, held }: Switch): Finding {
  if (awaits.type === 'node-ports') {
    const staying = awaits.holders.filter(({ stays }) => stays);
    const rest = staying.length > 0 ? `. ${someNames(staying)} stays, and becomes a ClusterIP Service` : '';
    return notice('kept', `gets its node port from ${someNames(awaits.holders)}, once Helm is done with that${rest}`);
  }
  const waiting = [...Object.keys(held).map((key) => `its old ${key}`), ...lingering.map(nameOf)];
  return notice('kept', `keeps ${some(waiting)} until the new pods are ready, and the run waits for that`);
}
