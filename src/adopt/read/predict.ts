import type { TargetRelease } from '../../helm/cluster.js';
import { currentRevision, type History } from '../../helm/releases/history.js';
import { hasCode } from '../../kube/api-error.js';
import { type DryRunResult, dryRunResult, isUnauthorised } from '../../kube/dry-run-reply.js';
import { readObject } from '../../kube/objects.js';
import { merge } from '../../objects/compare/merge.js';
import { mergePatch } from '../../objects/compare/merge-patch.js';
import { asHelmSends, contentOf } from '../../objects/compare/normalise.js';
import {
  effectOf,
  type HelmFailure,
  type HelmWrite,
  type Method,
  mergeRules,
  type Prediction,
  sayFailure,
  staleFields,
} from '../../objects/compare/prediction.js';
import { CRDS, isCrd, isCustomResource, type LiveObject, qualifiedName } from '../../objects/kubernetes.js';
import type { Observed, Present } from '../../objects/manifests/observed.js';
import {
  FIELD_MANAGER,
  HELM_FIELD_MANAGER,
  MANAGED_BY,
  RECORD,
  RELEASE_NAME,
  RELEASE_NAMESPACE,
} from '../../objects/marks.js';
import { withLiveValues } from '../../objects/secrets/values.js';
import { releasingHold } from '../../plan/hold.js';
import { memoized } from '../../system/async.js';
import { type Finding, warning } from '../../util/findings.js';
import { isEmpty, type JsonMap } from '../../util/json.js';
import type { Adoption } from '../adoption.js';
import { revises } from '../as-found/decision.js';
import { renderedIn } from '../as-found/objects.js';
import type { Question } from '../facts.js';
import { can } from '../route.js';
import { dryRun, dryRunCreate, dryRunUpdate, type ManagerChanges } from './dry-run.js';

const STAMPED_FIELDS = [
  `.metadata.labels.${MANAGED_BY}`,
  ...[RELEASE_NAME, RELEASE_NAMESPACE].map((key) => `.metadata.annotations.${key}`),
];

/** Asks the server what Helm's next run will do to each object. */
export class Predictor {
  private readonly options;

  constructor(
    private readonly target: TargetRelease,
    { source, options }: Adoption,
    history: History | undefined,
  ) {
    const { route, mode, preflight = true, guard = true } = options;
    this.options = {
      mode,
      render: source.objects,
      // The revision that Helm upgrades from. An install reads none.
      current: source.installs && can(route, 'run-helm') ? undefined : currentRevision(history),
      // The objects that it lists as found are listed again for this render, before Helm reads it.
      revises: revises(options),
      // Without these, everything is worked out here, and so no failure is predicted.
      dryRuns: preflight,
      // An adopted custom resource gets the chart's values: from us after Helm, or from Helm, by our revision.
      syncs: can(route, 'run-helm') || (route === 'bare' && guard),
    };
  }

  async create(object: Observed): Promise<Prediction> {
    const { mode, dryRuns } = this.options;
    if (!object.served || !dryRuns) return { failures: [], findings: [] };
    const method = await mode.actual();
    // Helm applies the chart's own quota first, and that may have more room.
    const bringsQuota = this.options.render.some(({ kind }) => kind === 'ResourceQuota');
    const counts = (failure: HelmFailure) =>
      !(bringsQuota && failure.cause === 'denied' && /quota/.test(failure.detail));
    const ask = async () => ({
      failures: (await dryRunCreate(this.client, object, this.desired(object), method)).filter(counts),
    });
    return this.allowForNewSchema(object, await this.ifPossible({ stamps: false }, ask));
  }

  async update(object: Present, question: Question): Promise<Prediction> {
    const { mode, current, dryRuns } = this.options;
    const custom = isCustomResource(object);
    const method = await (custom || current ? mode.actual() : mode.likely());
    if (!question.effect && !question.onlyIfChanged) {
      // Most objects pass at the first request. Only the others are worth reading whole.
      const needsLive = method === 'client' && (custom || current?.copiesOf(object).length);
      const write = { method, live: object.live, desired: this.desired(object) };
      const ask = () => dryRunUpdate(this.client, object, write, this.managerChanges(question));
      if (!dryRuns) return { failures: [], findings: [] };
      const quick = needsLive ? undefined : await this.ifPossible(question, ask);
      if (quick?.failures.length === 0) return { failures: [], findings: quick.findings };
    }
    const live = object.whole ?? (await readObject(this.client, object, 'whole'));
    if (!live) return { failures: [], findings: [] };
    // Both methods give a Secret the same data, so that is no reason to search for the release's history.
    const first = await this.inFull(object, live, object.kind === 'Secret' ? method : await mode.actual(), question);
    const settled = first.failures.length === 0 || first.effect?.write.method === (await mode.actual());
    return this.allowForNewSchema(
      object,
      settled ? first : await this.inFull(object, live, await mode.actual(), question),
    );
  }

  /** The write that Helm will make, given the whole live object. */
  private async writeOf(object: Observed, live: LiveObject, method: Method): Promise<HelmWrite> {
    const copy = this.options.current?.copiesOf(object).at(-1);
    const stored = this.options.revises ? renderedIn(copy) : copy?.content();
    return {
      ref: object,
      method,
      live,
      desired: this.desired(object, live),
      previous: stored && asHelmSends(object, stored, this.target.release),
      schema: await this.target.cluster.openApi.schemaOf(object),
    };
  }

  private async inFull(object: Present, live: LiveObject, method: Method, question: Question): Promise<Prediction> {
    const write = await this.writeOf(object, live, method);
    const guess = question.onlyIfChanged || !this.options.dryRuns ? effectOf(write) : undefined;
    if (guess && (!this.options.dryRuns || guess.changes.length === 0))
      return { failures: [], findings: [], effect: guess };
    const changes = this.managerChanges(question);
    const answer = await this.ifPossible(question, () => dryRunUpdate(this.client, object, write, changes));
    const { findings } = answer;
    const effect = effectOf(write, answer.after && this.withoutHelmsFormerFields(write, answer.after));
    const adopted = question.stamps || live.metadata.annotations?.[RECORD] !== undefined;
    if (method !== 'client' || !isCustomResource(object) || (this.options.syncs && adopted))
      return { failures: answer.failures, findings, effect };

    // All that Helm sends for a custom resource is the difference between its two manifests.
    const patch = mergePatch(write.previous ?? write.desired, write.desired);
    const stale = question.onlyIfChanged
      ? []
      : staleFields(write, merge(live, patch, undefined, mergeRules(write)) as LiveObject);
    if (isEmpty(patch) || answer.failures.length === 0) return { failures: [], findings, stale, effect };
    const reply = await dryRun(this.client, object, { type: 'merge', body: patch, query: {}, depth: 'metadata' });
    return { failures: dryRunResult(reply).failures, findings, stale, effect };
  }

  /** Going from client-side to server-side, Helm first takes over the fields of its earlier writes, which a dry run cannot imitate. */
  private withoutHelmsFormerFields(write: HelmWrite, answer: JsonMap): JsonMap {
    const { ref, method, previous, desired } = write;
    if (method !== 'server' || !previous || this.options.current?.serverSide !== false) return answer;
    const rules = { ...mergeRules(write), offline: { builtIn: !isCustomResource(ref) } };
    return merge(contentOf(ref, answer), contentOf(ref, desired), contentOf(ref, previous), rules);
  }

  /** Gives a warning in place of the answer where a dry run cannot be had, and the run does not need one to stamp. */
  private async ifPossible(
    { stamps }: Pick<Question, 'stamps'>,
    ask: () => Promise<DryRunResult>,
  ): Promise<DryRunResult & { findings: Finding[] }> {
    try {
      return { ...(await ask()), findings: [] };
    } catch (error) {
      if (!stamps && isUnauthorised(error))
        return {
          failures: [],
          findings: [
            warning(
              'unchecked',
              'compared without a server dry run, which these credentials may not make: failures are not predicted',
            ),
          ],
        };
      // The upgrade may be what brings that webhook up.
      if (!stamps && hasCode(error, 500) && /failed calling webhook/.test(error.detail))
        return { failures: [], findings: [warning('unchecked', `could not be checked: ${error.detail}`)] };
      throw error;
    }
  }

  private managerChanges({ released }: Question): ManagerChanges {
    const { mode, current } = this.options;
    // Going from client-side to server-side, Helm first takes over the fields of its earlier writes.
    const isHelmsOwn = (manager: string) => manager === HELM_FIELD_MANAGER && current?.serverSide === false;

    return {
      yields: (manager, field) =>
        mode.forceConflicts ||
        manager === FIELD_MANAGER ||
        released.includes(manager) ||
        isHelmsOwn(manager) ||
        STAMPED_FIELDS.includes(field),
      helmReleased: released.includes(HELM_FIELD_MANAGER),
    };
  }

  /** Helm applies a changed CRD before its resources, so what today's schema refuses may pass: that only warns. */
  private async allowForNewSchema(object: Observed, prediction: Prediction): Promise<Prediction> {
    const { failures, findings } = prediction;
    if (failures.length === 0 || !(await this.changesCrd(qualifiedName(object.resource)))) return prediction;
    const unchecked = `cannot be checked, because this render changes its CRD. Under the present one Helm would fail: ${failures.map(sayFailure).join('; ')}`;
    return { ...prediction, failures: [], findings: [...findings, warning('unchecked', unchecked, { failures })] };
  }

  private readonly changesCrd = memoized(async (name) => {
    const rendered = this.options.render.findLast((candidate) => isCrd(candidate) && candidate.name === name);
    if (!rendered) return false;
    const ref = { apiVersion: CRDS.apiVersion, kind: rendered.kind, namespace: '', name, resource: CRDS };
    const live = await readObject(this.client, ref, 'whole');
    if (!live) return true;
    const write = await this.writeOf({ ...ref, rendered, copies: [rendered], served: true, live }, live, 'client');
    return effectOf(write).changes.some(({ path }) => path[0] === 'spec');
  });

  private desired(object: Observed, live = object.whole) {
    const content = withLiveValues(object.rendered.content(), live);
    return asHelmSends(object, releasingHold(content, object.live?.metadata), this.target.release);
  }

  private get client() {
    return this.target.cluster.client;
  }
}
