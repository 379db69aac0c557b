import { containersOf, isWorkload, programOf } from '../compare/workloads.js';
import { asList, dig } from '../model/json.js';
import { controllerOf, type Existing, groupOf, keyOf, someNames } from '../model/kubernetes.js';
import { markedRelease } from '../model/marks.js';
import type { ObjectRef } from '../model/refs.js';
import { namedRelease, type Policy } from '../ownership/classify.js';
import { sayValuesFirst, valuesCommand, valuesFirst } from './advice.js';
import type { Check } from './check.js';
import type { CheckedObject } from './facts.js';

type Twins = { twins: ObjectRef[]; values: string | undefined };

export const twin: Check<'twin', Twins> = {
  code: 'twin',
  severity: 'warn',
  rule: {
    async release(run) {
      if (!run.checksCreated) return [];
      const applied = run.objects.filter(({ state }) => state !== 'skipped');
      const accounted = new Set([...applied, ...run.dropped.filter(({ deleted }) => deleted)].map(keyOf));
      const created = applied.filter((object) => object.state === 'absent' && object.served && mayHaveTwin(object));
      const found = created.map(async (object): Promise<[CheckedObject, Twins]> => {
        const live = (await run.list(object.apiVersion, object.kind, object.namespace, 'whole')) ?? [];
        const content = object.rendered.content();
        return [
          object,
          {
            twins: live.filter((other) => !accounted.has(keyOf(other)) && isTwin(object, content, other, run.policy)),
            values: valuesCommand(run),
          },
        ];
      });
      return (await Promise.all(found)).filter(([, { twins }]) => twins.length > 0);
    },
  },
  message: ({ twins, values }) =>
    `will be created beside ${someNames(twins)}, which looks like the same thing and goes on running${sayValuesFirst(values)}`,
  remedy: ({ values }) => [
    ...valuesFirst(values),
    {
      text: "If it is the same thing, make the chart render the live object's name, as many do with fullnameOverride.",
    },
  ],
};

function isIngress({ apiVersion, kind }: ObjectRef): boolean {
  return kind === 'Ingress' && groupOf(apiVersion) === 'networking.k8s.io';
}

/** A second copy of these does harm. A Job or a bare Pod beside another is usual. */
function mayHaveTwin(ref: ObjectRef): boolean {
  return isIngress(ref) || (isWorkload(ref) && !['Job', 'Pod', 'PodTemplate'].includes(ref.kind));
}

/** Whether a live object of the same kind looks like the one that Helm will create. */
function isTwin(ref: ObjectRef, rendered: unknown, { live }: Existing, policy: Policy): boolean {
  if (live.metadata.deletionTimestamp) return false;
  if (isIngress(ref)) return routesOf(rendered).some((route) => routesOf(live).includes(route));
  // Two releases of one chart are two things on purpose, and so are an operator's children.
  const marked = markedRelease(live.metadata);
  const isOthers = marked.name !== undefined && marked.name !== policy.release.name && !namedRelease(marked, policy);
  if (isOthers || controllerOf(live.metadata)) return false;
  const [wanted = [], running = []] = [rendered, live].map((object) => containersOf(ref, object).map(programOf));
  // Only a main container counts on at least one side: unrelated workloads share sidecars.
  return running.includes(wanted[0] ?? '') || wanted.includes(running[0] ?? '');
}

function routesOf(ingress: unknown): string[] {
  return asList(dig(ingress, 'spec', 'rules')).flatMap((rule) => {
    const paths = asList(dig(rule, 'http', 'paths')).map((path) => dig(path, 'path') ?? '/');
    return (paths.length > 0 ? paths : ['/']).map((path) => `${dig(rule, 'host') ?? ''} ${path}`);
  });
}
