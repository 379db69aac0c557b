import type { TargetRelease } from '../../helm/cluster.js';
import { renderedIn } from '../../helm/releases/as-found.js';
import { currentRevision, type History } from '../../helm/releases/history.js';
import { hasCode, unlessForbidden } from '../../kube/api-error.js';
import { type DryRunResult, dryRunResult, isUnauthorised } from '../../kube/dry-run-reply.js';
import { readObject } from '../../kube/objects.js';
import { withoutDropped } from '../../objects/compare/leftovers.js';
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
} from '../../objects/compare/prediction.js';
import { sendable } from '../../objects/compare/sendable.js';
import { staleFields, unknownFields } from '../../objects/crds.js';
import { CRDS, isCrd, isCustomResource, type LiveObject, qualifiedName } from '../../objects/kubernetes.js';
import type { Observed, Present } from '../../objects/manifests/observed.js';
import { FIELD_MANAGER, HELM_FIELD_MANAGER, MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE } from '../../objects/marks.js';
import { withLiveValues } from '../../objects/secrets/values.js';
import { releasingHold } from '../../plan/hold.js';
import { memoized } from '../../system/async.js';
import { type Finding, findingsAmong, warning } from '../../util/findings.js';
import { some } from '../../util/text.js';
import type { Adoption } from '../adoption.js';
import { revises } from '../as-found/decision.js';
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
    const { route, mode, preflight = true } = options;
    this.options = {
      mode,
      render: source.objects,
      crds: can(route, 'follow-helm') && route !== 'rollback' ? source.crds : undefined,
      // The revision that Helm upgrades from. An install reads none.
      current: source.installs && can(route, 'run-helm') ? undefined : currentRevision(history),
      // The objects that it lists as found are listed again for this render, before Helm reads it.
      revises: revises(options),
      // Without these, everything is worked out here, and so no failure is predicted.
      dryRuns: preflight,
      editsRender: can(route, 'edit-render') || route === 'rollback',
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
      failures: (await dryRunCreate(this.client, object, this.desired(object, method), method)).filter(counts),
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
      const write = { method, live: object.live, desired: this.desired(object, method) };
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
      desired: this.desired(object, method, live),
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
    const answer = await this.ifPossible(question, async () =>
      this.afterTakeover(object, write, await dryRunUpdate(this.client, object, write, changes)),
    );
    const { failures, findings } = answer;
    // The server would prune the fields that only the new schema has.
    const after =
      isCustomResource(object) && (await this.changesCrd(qualifiedName(object.resource))) ? undefined : answer.after;
    return { failures, findings, effect: effectOf(write, after) };
  }

  /**
   * Going from client-side to server-side, Helm first takes over the fields of its earlier writes, and so removes those that
   * the chart lacks. No dry run of an apply can imitate that, so one of a patch tells the result.
   */
  private async afterTakeover(object: Present, write: HelmWrite, applied: DryRunResult): Promise<DryRunResult> {
    if (write.method !== 'server' || !write.previous || this.options.current?.serverSide !== false) return applied;
    const before = contentOf(object, write.live);
    const isHelms = (managers: string[]) =>
      managers.length > 0 && managers.every((name) => name === HELM_FIELD_MANAGER);
    const merged = applied.after
      ? contentOf(object, applied.after)
      : merge(before, contentOf(object, write.desired), undefined, mergeRules(write));
    const content = withoutDropped(write, merged, before, isHelms);
    const body = mergePatch(before, content);
    const { after, failures } = dryRunResult(
      await dryRun(this.client, object, { type: 'merge', body, query: {}, depth: 'whole' }),
    );
    return { after, failures: [...failures, ...applied.failures.filter(({ cause }) => cause !== 'rejected')] };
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

  /** A changed CRD is applied before its resources, so what today's schema refuses may pass: that only warns. */
  private async allowForNewSchema(object: Observed, prediction: Prediction): Promise<Prediction> {
    const { failures, findings } = prediction;
    const crd = isCustomResource(object) && (await this.changesCrd(qualifiedName(object.resource)));
    if (!crd) return prediction;
    const content = object.rendered.content();
    const [unknown, news] = [unknownFields(crd.chart, content), crd.live ? unknownFields(crd.live, content) : []];
    const stays = ({ cause }: HelmFailure) =>
      cause === 'field-conflict' || (cause === 'not-applicable' && unknown.length > 0);
    const doubts = failures.filter((failure) => !stays(failure) && failure.cause !== 'not-applicable');
    const why =
      doubts.length > 0
        ? `Under the present one Helm would fail: ${doubts.map(sayFailure).join('; ')}`
        : news.length > unknown.length && `The present one lacks ${some(news)}`;
    const unchecked =
      why &&
      warning('unchecked', `cannot be checked, because this render changes its CRD. ${why}`, { failures: doubts });
    return { ...prediction, failures: failures.filter(stays), findings: findingsAmong([...findings, unchecked]) };
  }

  /** Both versions of this CRD, where the run changes it. */
  private readonly changesCrd = memoized(async (name) => {
    const rendered = [...((await this.options.crds?.()) ?? []), ...this.options.render].findLast(
      (candidate) => isCrd(candidate) && candidate.name === name,
    );
    if (!rendered) return undefined;
    const ref = { apiVersion: CRDS.apiVersion, kind: rendered.kind, namespace: '', name, resource: CRDS };
    const live = await readObject(this.client, ref, 'whole').catch(unlessForbidden);
    if (!live) return { chart: rendered.content(), live };
    const write = await this.writeOf({ ...ref, rendered, copies: [rendered], served: true, live }, live, 'client');
    return staleFields(effectOf(write)).length > 0 ? { chart: rendered.content(), live } : undefined;
  });

  private desired(object: Observed, method: Method, live = object.whole) {
    const rendered = withLiveValues(object.rendered.content(), live);
    const content = this.options.editsRender ? sendable(object, rendered, method) : rendered;
    // The chart may bring a version of the kind that is not served yet.
    const asked = { ...releasingHold(content, object.live?.metadata), apiVersion: object.resource.apiVersion };
    return asHelmSends(object, asked, this.target.release);
  }

  private get client() {
    return this.target.cluster.client;
  }
}
