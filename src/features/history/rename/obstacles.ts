import { isDeepStrictEqual } from 'node:util';
import type { Overrides } from '../../../adopt/plan/overrides.js';
import type { Revision } from '../../../helm/releases/revision.js';
import type { StoredObject } from '../../../helm/stored-objects.js';
import { keyOf, nameOf, refOf } from '../../../objects/kubernetes.js';
import type { Rendered } from '../../../objects/manifests/objects.js';
import { isSkipped, type Observed } from '../../../objects/manifests/observed.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { isRollingWorkload } from '../../../objects/workloads/workloads.js';
import { type Finding, warning, withFindings } from '../../../util/findings.js';
import { asList, asText, dig, toJson } from '../../../util/json.js';
import type { EditStep, RenameState } from '../plan.js';
import type { Renaming } from './plan.js';

const MAX_NAME = 63;

/** Without a chart we can only suspect these. */
const SUSPICIONS = {
  'name-in-name': "has the release's name in its own, which the next upgrade may change",
  'name-in-selector': "has the release's name in its selector, which the next upgrade may change",
  'namespace-may-follow':
    "takes its namespace from the release's, or may: an upgrade would create it anew in the other, and delete it here",
};

/** Why an object would not come through a rename as it is. */
export type Obstacle =
  | { code: keyof typeof SUSPICIONS }
  /** `successor` is what Helm would create in its place. */
  | { code: 'not-rendered'; successor: ObjectRef | undefined }
  | { code: 'selector-changes'; workload: boolean };

/** Tells what the next upgrade under the new name would do to an object, that a rename promises not to do. */
export type RenameCheck = (object: StoredObject) => { obstacle?: Obstacle | undefined; findings?: Finding[] };

export function blockIfObstructed(step: EditStep<RenameState>, check: RenameCheck | undefined): EditStep<RenameState> {
  const { obstacle, findings = [] } = check?.(step) ?? {};
  // The patch stays, so that a lock is found in the same run.
  return obstacle
    ? { ...step, state: 'blocked', reason: sayObstacle(obstacle), findings: [] }
    : withFindings(step, ...findings);
}

function sayObstacle(obstacle: Obstacle): string {
  if (obstacle.code === 'selector-changes')
    return `its selector would change${obstacle.workload ? ', and cannot in place' : ''}`;
  if (obstacle.code !== 'not-rendered') return SUSPICIONS[obstacle.code];
  const { successor } = obstacle;
  return successor
    ? `would be created anew as ${nameOf(successor)}`
    : 'is not rendered under the new name, and would leave the release';
}

/** Goes by the stored revision alone. Its chart cannot be rendered again, since Helm stores no subcharts. */
export function checkStored(revision: Revision, { from, to }: Renaming): RenameCheck {
  const mayUse = usesInChart(revision);
  const asWord = new RegExp(`(?<![a-z\\d])${from.name.replaceAll('.', '\\.')}(?![a-z\\d])`);
  const builtFromName = mayUse('Release.Name');
  const followsNamespace = mayUse('Release.Namespace');
  const shows = (text: string) =>
    from.name !== to.name && (builtFromName ? text.includes(from.name) : asWord.test(text));
  return ({ current, name, namespace }) => {
    if (!current) return {};
    const leftBehind = namespace === from.namespace && namespace !== to.namespace;
    if (shows(name)) return { obstacle: { code: 'name-in-name' } };
    const content = current.content();
    if (valuesIn(selectorsOf(content)).some(shows)) return { obstacle: { code: 'name-in-selector' } };
    if (leftBehind && (!current.namespace || followsNamespace)) return { obstacle: { code: 'namespace-may-follow' } };
    const restarts = builtFromName && valuesIn(dig(content, 'spec', 'template')).some(shows);
    return {
      findings: restarts
        ? [warning('open-step', "has the release's name in its pod template, so the next upgrade may restart its pods")]
        : [],
    };
  };
}

/** Goes by the chart's render under the new name. */
export function checkRender(stored: StoredObject[], render: Observed[], overrides: Overrides): RenameCheck {
  const rendered = new Map(render.filter((object) => !isSkipped(object)).map((object) => [keyOf(object), object]));
  const existing = new Set(stored.filter(({ current }) => current).map(keyOf));
  const created = [...rendered.values()].filter((object) => !existing.has(keyOf(object)));
  const changesSelector = (object: StoredObject) => {
    const next = rendered.get(keyOf(object))?.rendered;
    const [before, after] = [object.current, next].map((copy) => copy && selectorsOf(copy.content()));
    return before !== undefined && after !== undefined && !isDeepStrictEqual(before, after);
  };
  // What selects a recreated workload's pods has to change with it; the deploy warns if that leaves a gap.
  const recreatedIn = new Set(
    stored.filter((object) => isRollingWorkload(object) && changesSelector(object)).map(({ namespace }) => namespace),
  );
  return (object) => {
    if (!object.current || !object.live) return {};
    if (!rendered.has(keyOf(object))) {
      const kin = created.filter(({ kind }) => kind === object.kind);
      const successor = kin.find(({ name }) => name === object.name) ?? (kin.length === 1 ? kin[0] : undefined);
      return { obstacle: { code: 'not-rendered', successor: successor && refOf(successor) } };
    }
    const workload = isRollingWorkload(object);
    const passes =
      !changesSelector(object) ||
      (workload ? overrides.names('recreate', object) : overrides.allows('selector-merge', object)) ||
      (!workload && recreatedIn.has(object.namespace));
    return passes ? {} : { obstacle: { code: 'selector-changes', workload } };
  };
}

/** The values that would keep these names, if the chart and its subcharts name objects as `helm create` does. */
export function fullnameOverrides({ body }: Revision, release: string, names: string[]): string[] {
  const subcharts = asList(dig(body, 'chart', 'metadata', 'dependencies')).flatMap(
    (entry) => asText(dig(entry, 'alias') ?? dig(entry, 'name')) ?? [],
  );
  const fullname = (chart: unknown, ...path: string[]) => {
    const value = (...keys: string[]) => asText(dig(body, ...keys, ...path, 'nameOverride'));
    const name = value('config') ?? value('chart', 'values') ?? String(chart);
    return (release.includes(name) ? release : `${release}-${name}`).slice(0, MAX_NAME).replace(/-$/, '');
  };
  const candidates = [
    { key: 'fullnameOverride', values: [fullname(dig(body, 'chart', 'metadata', 'name')), release] },
    ...subcharts.map((name) => ({ key: `${name}.fullnameOverride`, values: [fullname(name, name)] })),
  ];
  return candidates.flatMap(({ key, values }) => {
    const value = values.find((prefix) => names.some((name) => name.startsWith(prefix)));
    return value ? [`${key}=${value}`] : [];
  });
}

function selectorsOf(content: ReturnType<Rendered['content']>): unknown[] {
  return ['selector', 'podSelector'].map((field) => dig(content, 'spec', field) ?? {});
}

function valuesIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(valuesIn) : [];
}

/** Whether the templates may use a built-in value. Values can hold templates too, and a subchart may use anything. */
function usesInChart({ body, manifest }: Revision): (value: string) => boolean {
  const sources = ['templates', 'files'].flatMap((folder) => asList(dig(body, 'chart', folder)));
  const text = [
    ...sources.map((file) => Buffer.from(asText(dig(file, 'data')) ?? '', 'base64').toString()),
    toJson([dig(body, 'chart', 'values'), body.config]),
  ].join('\n');
  const hasSubcharts =
    asList(dig(body, 'chart', 'metadata', 'dependencies')).length > 0 || /^# Source: [^/]+\/charts\//m.test(manifest);
  return (value) => hasSubcharts || new RegExp(`${value.replace('.', '\\.')}\\b`).test(text);
}
