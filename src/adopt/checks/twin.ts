import type { Linkable } from '../../objects/apps/links.js';
import { shapeOf } from '../../objects/compare/path.js';
import {
  controllerOf,
  groupOf,
  type LiveObject,
  nameOf,
  refOf,
  someNames,
  uniqueByKey,
} from '../../objects/kubernetes.js';
import { markedRelease } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { ingressSpec } from '../../objects/typed.js';
import { isCopy, sharesClaim } from '../../objects/workloads/copies.js';
import { programOf } from '../../objects/workloads/images.js';
import {
  containersOf,
  isRollingWorkload,
  isWorkload,
  podLabelsOf,
  podSelectorsOf,
  podTemplateOf,
  replicasOf,
  selects,
} from '../../objects/workloads/workloads.js';
import { namedRelease, type Policy } from '../../ownership/classify.js';
import { groupBy } from '../../util/collections.js';
import type { JsonMap } from '../../util/json.js';
import { all, each } from '../../util/unread.js';
import { type AdoptionStep, effectOn, isWritten } from '../plan/step.js';
import { prunableAmong } from '../prune/plan.js';
import { adviceToPrune, sayValuesFirst, valuesCommand, valuesFirst } from './advice.js';
import type { Check, Found } from './check.js';
import { contentAfter, isAdoptedNow, outlook, ROLLING_WORKLOADS, typesOf } from './outlook.js';
import type { RunFacts } from './run-facts.js';
import { successions } from './successions.js';

/** `budget` is set for disruption budgets, and names a workload whose pods they share. With `prunes`, --prune ends it. */
type Twins = { twins: ObjectRef[]; values?: string | undefined; budget?: ObjectRef; prunes: boolean };
type Finds = [AdoptionStep, Found<Twins>][];

export const twin: Check<'twin', Twins> = {
  code: 'twin',
  severity: 'refuse',
  rule: {
    release: (run) =>
      all(
        () => secondCopies(run),
        () => secondBudgets(run),
      ).flat(),
  },
  message: ({ twins, values, budget, severity }: Found<Twins>) =>
    budget
      ? `the pods of ${nameOf(budget)} would be under more than one disruption budget (${someNames(twins)}), so no node with one of them could be drained`
      : `will be created beside ${someNames(twins)}, which looks like the same thing and goes on running${severity === 'warn' ? sayValuesFirst(values) : ''}`,
  remedy: ({ values, budget, prunes }, { deploys }) => [
    ...valuesFirst(values),
    {
      text: budget
        ? "Turn the chart's budget off, give it the live one's name, or delete the live one first."
        : "If it is the same thing, make the chart render the live object's name, as many do with fullnameOverride.",
    },
    ...(prunes ? [adviceToPrune(deploys)] : []),
  ],
  through: ({ prunes }) => (prunes ? [{ name: 'prune', value: undefined }] : undefined),
};

function secondCopies(run: RunFacts): Finds {
  if (!run.checksCreated) return [];
  const adopts = run.objects.some((object) => isWritten(object) && isAdoptedNow(object, run));
  const created = run.objects.filter((object) => object.state === 'absent' && object.served && mayHaveTwin(object));
  const moved = created.length > 0 ? successions(run).filter(({ isTaken }) => isTaken) : [];
  const found = each(created, (object): Finds => {
    const content = contentAfter(object);
    const others = outlook(run, isRollingWorkload(object) ? ROLLING_WORKLOADS : [object], object.namespace);
    const alike = others
      .filter(({ own, after }) => after && !(own && 'rendered' in own))
      .map((other) => ({ ...refOf(other), live: other.after as LiveObject }))
      .filter((other) => looksAlike(object, content, other, run.policy));
    const former = moved.filter(({ successor }) => successor === object).map(({ old }) => old);
    const copies = [...former, ...alike.filter((other) => !isIngress(other) && isCopy(object, content, other))].filter(
      ({ live }) => replicasOf(live) > 0,
    );
    // Two copies on one claim would write to the same data.
    const sharesData = copies.some((other) =>
      sharesClaim({ ...other, content: other.live }, podTemplateOf(object, content)),
    );
    const isRefused = (adopts || former.length > 0 || sharesData) && copies.length > 0 && replicasOf(content) > 0;
    const twins = uniqueByKey(isRefused ? copies : alike).map(refOf);
    const prunes = isRefused && prunableAmong(twins, run).length === twins.length;
    return twins.length > 0
      ? [[object, { twins, values: valuesCommand(run), prunes, severity: isRefused ? undefined : 'warn' }]]
      : [];
  });
  return found.flat();
}

function isIngress({ apiVersion, kind }: ObjectRef): boolean {
  return kind === 'Ingress' && groupOf(apiVersion) === 'networking.k8s.io';
}

/** A second copy of these does harm. A Job or a bare Pod beside another is usual. */
function mayHaveTwin(ref: ObjectRef): boolean {
  return isIngress(ref) || (isWorkload(ref) && !['Job', 'Pod', 'PodTemplate'].includes(ref.kind));
}

function looksAlike(ref: ObjectRef, rendered: JsonMap, other: Linkable, policy: Policy): boolean {
  const { live } = other;
  if (isIngress(ref)) return routesOf(rendered).some((route) => routesOf(live).includes(route));
  // Two releases of one chart are two things on purpose, and so are an operator's children.
  const marked = markedRelease(live.metadata);
  const isOthers = marked.name !== undefined && marked.name !== policy.release.name && !namedRelease(marked, policy);
  if (isOthers || controllerOf(live.metadata)) return false;
  const [wanted, running] = [containersOf(ref, rendered).map(programOf), containersOf(other, live).map(programOf)];
  // Only a main container counts on at least one side: unrelated workloads share sidecars.
  return running.includes(wanted[0] ?? '') || wanted.includes(running[0] ?? '');
}

function routesOf(ingress: JsonMap): string[] {
  return (ingressSpec(ingress).rules ?? []).flatMap(({ host = '', http }) =>
    (http?.paths?.length ? http.paths : [{}]).map(({ path = '/' }) => `${host} ${path}`),
  );
}

const BUDGETS = typesOf('policy/v1', 'PodDisruptionBudget');

/** The server evicts no pod that more than one budget selects. */
function secondBudgets(run: RunFacts): Finds {
  const changed = run.objects.filter(
    (object) =>
      (object.kind === 'PodDisruptionBudget' || isRollingWorkload(object)) &&
      ((object.state === 'absent' && (run.checksCreated || run.renderedByHelm)) ||
        effectOn(object)?.changes.some(({ path }) =>
          /^spec\.(?:selector|template\.metadata\.labels)/.test(shapeOf(path)),
        )),
  );
  const found = each(
    groupBy(changed, ({ namespace }) => namespace),
    (objects): Finds => {
      const [{ namespace }] = objects;
      const bringsBudget = objects.some((object) => !isRollingWorkload(object));
      const budgets = outlook(run, BUDGETS, namespace, bringsBudget ? 'twin' : undefined);
      if (budgets.filter(({ after }) => after).length < 2) return [];
      return outlook(run, ROLLING_WORKLOADS, namespace).flatMap((workload): Finds => {
        const over = (when: 'before' | 'after') =>
          budgets.filter((budget) =>
            podSelectorsOf(budget, budget[when]).some(
              (selector) => workload[when] && selects(selector, podLabelsOf(workload, workload[when])),
            ),
          );
        const twins = over('after');
        const anchor = [...twins, workload].map(({ own }) => objects.find((object) => object === own)).find(Boolean);
        const isNew = twins.length > Math.max(1, over('before').length);
        if (!anchor || !isNew) return [];
        const prunes = prunableAmong(twins, run).length === twins.length - 1;
        return [[anchor, { twins: twins.map(refOf), budget: refOf(workload), prunes }]];
      });
    },
  );
  return found.flat();
}
