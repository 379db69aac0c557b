/** Tries the deploy under the values that were found, with the server's dry runs and the deploy's own findings. */

import { detailsOf } from '../../adopt/checks/findings.js';
import { helmFails } from '../../adopt/checks/helm-fails.js';
import { noEndpoints } from '../../adopt/checks/no-endpoints.js';
import type { AdoptionStep, DroppedStep, Planned } from '../../adopt/plan/step.js';
import { isCleared, liveOnlyOf, refusedAmong, supersededOf } from '../../adopt/plan/step.js';
import { adoptionOf, readAndPlan } from '../../adopt/run.js';
import { helmApplyMode } from '../../helm/apply-mode.js';
import type { HelmArguments } from '../../helm/arguments.js';
import { loadChart } from '../../helm/charts/chart-source.js';
import type { TargetRelease } from '../../helm/cluster.js';
import type { Flag } from '../../helm/pflag.js';
import { flag } from '../../helm/pflag.js';
import { shapeOf } from '../../objects/compare/path.js';
import { keyOf, nameOf } from '../../objects/kubernetes.js';
import { quote } from '../../objects/manifests/edit.js';
import type { ObjectRef } from '../../objects/refs.js';
import { UsageError } from '../../util/errors.js';
import type { Finding } from '../../util/findings.js';
import { refuses } from '../../util/findings.js';
import type { JsonMap } from '../../util/json.js';
import { dig, toJson } from '../../util/json.js';
import type { Found } from './carry.js';
import type { LocalChart } from './chart.js';
import type { Setting } from './plan/settings.js';

export interface TriedDeploy {
  planned: Planned;
  /** Ours and Helm's, for the deploy that leaves what a fresh install would. */
  flags: Flag[];
  /** What Helm would delete, and must be told to keep first. */
  toKeep: DroppedStep[];
  /** What no flag cures. */
  refusals: { step: AdoptionStep | DroppedStep; finding: Finding }[];
}

/** The remainder comes from the render of a real deploy, with its `lookup`, and from the planner that `diff` uses. */
export async function tryDeploy(
  target: TargetRelease,
  chart: LocalChart,
  args: HelmArguments,
  values: JsonMap,
): Promise<TriedDeploy> {
  const given = [...args.withRole('renders', 'post-renders', 'skips'), flag('reset-values'), flag('values', '-')];
  const source = await loadChart(target, chart.path, given, Buffer.from(quote(values)));
  const planWith = (exact: true | string[]) => {
    const options = {
      route: 'preview',
      dryRun: true,
      detail: true,
      prune: true,
      exact,
      mode: helmApplyMode(target, args),
    } as const;
    return readAndPlan(adoptionOf(target, { ...source, cliArgs: [] }, options));
  };
  const cleared = (planned: Planned) => planned.steps.filter((step) => isCleared(step) && liveOnlyOf(step).length > 0);
  const whole = await planWith(true);
  // What would lose a password or an address with its live-only fields keeps them.
  const spared = cleared(whole).filter(({ findings }) =>
    findings.some((found) => refuses(found) && ['secret-overwrite', 'loses-address'].includes(found.code)),
  );
  const names = cleared(whole)
    .filter((step) => !spared.includes(step))
    .map(nameOf);
  const planned = spared.length > 0 ? await planWith(names) : whole;
  const exact =
    spared.length > 0 ? names.map((name) => flag('exact', name)) : planned.steps.some(isCleared) ? [flag('exact')] : [];

  const { flags = [], accepts } = planned.wayOut?.command ?? {};
  const isLeft = (step: ObjectRef, { code }: Finding) =>
    !accepts || flags.some(({ name, value }) => name === 'allow' && value === `${code}=${nameOf(step)}`);
  const left = refusedAmong(planned).flatMap((step) =>
    step.findings
      .filter((finding) => refuses(finding) && isLeft(step, finding) && (accepts || !dig(finding.details, 'flag')))
      .map((finding) => ({ step, finding })),
  );
  const toKeep = planned.dropped.filter((step) => !supersededOf(step) && left.some((one) => one.step === step));
  return {
    planned,
    flags: [
      ...exact,
      ...(planned.dropped.some(supersededOf) ? [flag('prune')] : []),
      ...flags.filter(({ name }) => name !== 'allow'),
    ],
    toKeep,
    refusals: left.filter(({ step }) => !toKeep.some((kept) => kept === step)),
  };
}

const MOST_DOUBTS = 6;

/** Drops the values under which an object is invalid, or a Service is left without pods. */
export async function withoutHarm(
  found: Found,
  deploy: (settings: Setting[]) => Promise<TriedDeploy>,
): Promise<Checked> {
  const harmsOf = ({ refusals }: TriedDeploy) =>
    refusals.filter(({ finding }) => ['helm-fails', 'no-endpoints'].includes(finding.code));
  const fieldsOf = (tried: TriedDeploy) =>
    harmsOf(tried).flatMap(({ finding }) => {
      const fields = detailsOf(helmFails, [finding]).flatMap(({ failures }) =>
        failures.flatMap((one) => ('fields' in one ? one.fields : [])),
      );
      return fields.length > 0 ? fields : [''];
    });
  const liveOf = (step: ObjectRef) =>
    keyOf([...found.state.pairs].find(([object]) => keyOf(object) === keyOf(step))?.[1] ?? step);
  let { settings } = found;
  let tried = await deploy(settings);
  const doubted = new Set<string>();
  while (doubted.size < MOST_DOUBTS) {
    const [objects, fields] = [
      harmsOf(tried).map(({ step }) => liveOf(step)),
      fieldsOf(tried).map((field) => field.replace(/\[[^\]]*\]/g, '').split('.')),
    ];
    const nearness = ({ sites }: Setting) =>
      Math.max(
        -1,
        ...sites
          .filter(({ object }) => objects.includes(keyOf(object)))
          .flatMap(({ path }) => fields.map((field) => field.filter((key) => path.includes(key)).length)),
      );
    const [suspect] = settings
      .filter((setting) => !doubted.has(setting.group) && nearness(setting) >= 0)
      .sort((a, b) => nearness(b) - nearness(a));
    if (!suspect) break;
    doubted.add(suspect.group);
    const rest = settings.filter(({ group }) => group !== suspect.group);
    const without = await deploy(rest).catch((error: unknown) =>
      error instanceof UsageError ? undefined : Promise.reject(error),
    );
    if (without && fieldsOf(without).length < fields.length) [settings, tried] = [rest, without];
  }
  return withoutOutage({ settings, tried }, deploy);
}

interface Checked {
  settings: Setting[];
  tried: TriedDeploy;
}

/** Static manifests often let their only pod end before its successor is ready. Where pods may surge, nothing needs that. */
async function withoutOutage(
  { settings, tried }: Checked,
  deploy: (settings: Setting[]) => Promise<TriedDeploy>,
): Promise<Checked> {
  const downIn = ({ planned }: TriedDeploy) =>
    planned.steps
      .flatMap(({ findings }) => detailsOf(noEndpoints, findings))
      .flatMap((gap) => (gap.by === 'strategy' && gap.workload.kind === 'Deployment' ? [keyOf(gap.workload)] : []));
  const down = downIn(tried);
  const isForOutage = ({ sites, assignments }: Setting) =>
    sites.some(
      ({ object, path }) => down.includes(keyOf(object)) && shapeOf(path).startsWith('spec.strategy.rollingUpdate'),
    ) && !/maxSurge/.test(toJson(assignments));
  const rest = settings.filter((setting) => !isForOutage(setting));
  const without = rest.length < settings.length ? await deploy(rest) : undefined;
  const isBetter = without && downIn(without).length < down.length && without.refusals.length <= tried.refusals.length;
  return isBetter ? { settings: rest, tried: without } : { settings, tried };
}
