import type { Cluster } from '../cluster/cluster.js';
import { dryRun, dryRunResult } from '../cluster/dry-run.js';
import { listKind, readDependents } from '../cluster/neighbours.js';
import { differences } from '../compare/compare.js';
import { renamedContainers } from '../compare/containers.js';
import { isServerDefault } from '../compare/defaults.js';
import { merge } from '../compare/merge.js';
import { contentOf } from '../compare/normalise.js';
import { formatPath } from '../compare/path.js';
import { effectOf, mergeRules } from '../compare/prediction.js';
import { isService, selectorOf, selectsAny } from '../compare/workloads.js';
import { hasCode } from '../kube/api-error.js';
import type { Rendered } from '../manifests/objects.js';
import { asList, dig, type JsonMap } from '../model/json.js';
import { type Located, locatedOf, type MetadataPatch, refOf, someNames } from '../model/kubernetes.js';
import { some } from '../model/text.js';
import {
  dependentsOf,
  immutableChanges,
  journalOf,
  podRelabelling,
  type Replacement,
  recreateActions,
  replacementOf,
  withImmutables,
} from '../plan/recreate.js';
import { withWarnings } from '../plan/step.js';
import { exactContentOf, sayExactDrops } from './exact.js';
import type { Planning } from './planning.js';
import type { AdoptionStep, LiveStep } from './step.js';

function renderedServices({ source, target }: Planning, { namespace }: Located): Rendered[] {
  return source.objects.filter(
    (object) => isService(object) && !object.hook && (object.namespace ?? target.release.namespace) === namespace,
  );
}

/**
 * Replaces a workload whose immutable fields differ. The new one keeps the live-only fields, as after any adoption,
 * unless merging them does harm or is invalid: then it is as --exact would make it.
 */
export async function withRecreate(planning: Planning, step: LiveStep, exact: boolean): Promise<LiveStep> {
  const { cluster } = planning.target;
  const plain = step.prediction?.effect;
  if (!plain) return step;
  const { write, before } = plain;
  const target = locatedOf(step);
  const stamp = dig(step.actions.stamp?.[0], 'patch', 'metadata') as MetadataPatch | undefined;

  const attempt = async (content: JsonMap) => {
    const whole = withImmutables(content, write.desired, write.live);
    const body = replacementOf(target, whole, write.live.metadata, stamp);
    // The server validates an object before it finds that the name is taken.
    const reply = await dryRun(cluster.client, target, { type: 'create', body, query: {}, depth: 'metadata' });
    const effect = { ...effectOf({ ...write, method: 'replace', desired: whole }), write };
    return { body, effect, failures: hasCode(reply, 409) ? [] : dryRunResult(reply).failures };
  };
  const previous = write.method === 'replace' ? before : write.previous && contentOf(step, write.previous);
  const merged = await attempt(
    merge(before, contentOf(step, write.desired), previous, mergeRules({ ...write, method: 'client' })),
  );
  const sound = merged.failures.length === 0 && renamedContainers(merged.effect).length === 0;
  const { body, effect, failures } =
    sound && !exact ? merged : await attempt(await exactContentOf(planning, step, write));

  const { uid } = write.live.metadata;
  const services = renderedServices(planning, step);
  const replacement: Replacement = {
    target,
    old: { uid },
    oldSelector: dig(before, 'spec', 'selector'),
    body,
    dependents: dependentsOf(await readDependents(cluster, step), { uid }),
    serviceSelectors: services.map((service) => selectorOf(service.content())),
  };
  const dropped = differences(merged.effect.after, effect.after, write.schema).filter(
    ({ path, before: value, after }) => after === undefined && !isServerDefault(step.kind, path, value),
  );
  const claims = (object: JsonMap) =>
    asList(dig(object, 'spec', 'volumeClaimTemplates')).map((claim) => String(dig(claim, 'metadata', 'name')));
  const names = claims(body).filter((name) => !claims(before).includes(name));
  const gaps = await endpointGaps(cluster, replacement, services);
  const fields = dropped.map(({ path }) => formatPath(path));
  const warnings = [
    `is replaced, and gets a new uid, to change ${some(immutableChanges(plain))}; its pods stay, and then roll`,
    fields.length > 0 &&
      (exact
        ? sayExactDrops(fields)
        : `its live fields cannot be merged with the chart's, so it is recreated without: ${some(fields, 10)}`),
    names.length > 0 && `its new pods start with new, empty volumes for the claim templates ${some(names)}`,
    gaps.length > 0 && `until its new pods are ready, there will be no endpoints for ${someNames(gaps)}`,
  ];
  const prediction = { effect, failures, warnings: warnings.filter((text) => text !== false) };
  return { ...step, prediction, actions: { ...step.actions, ...recreateActions(replacement) } };
}

/** The Services that select the old pods now, and will not all the way through. */
async function endpointGaps(cluster: Cluster, replacement: Replacement, rendered: Rendered[]) {
  const { target, body, dependents, serviceSelectors, oldSelector } = replacement;
  const now = dependents.pods.map(({ live }) => live.metadata.labels ?? {});
  const then = dependents.pods.map((pod, index) => ({
    ...now[index],
    ...podRelabelling(target, body, serviceSelectors, pod, oldSelector),
  }));

  const services = await listKind(cluster, 'v1', 'Service', target.namespace, 'whole');
  const gaps = services.filter(({ name, live }) => {
    const next = rendered.findLast((service) => service.name === name)?.content() ?? live;
    return selectsAny(selectorOf(live), now) && ![live, next].every((service) => selectsAny(selectorOf(service), then));
  });
  return gaps.map(refOf);
}

/** Finishes what a run that was killed after the delete began. */
export async function resumeRecreate(planning: Planning, step: AdoptionStep): Promise<AdoptionStep> {
  const all = await readDependents(planning.target.cluster, step);
  const journal = journalOf(step, all.revisions);
  if (!journal) return step;
  const actions = recreateActions({
    target: locatedOf(step),
    old: undefined,
    oldSelector: journal.selector,
    body: journal.body,
    dependents: dependentsOf(all, journal),
    serviceSelectors: renderedServices(planning, step).map((service) => selectorOf(service.content())),
  });
  return withWarnings({ ...step, actions }, 'an earlier run deleted it in order to replace it; this one finishes that');
}
