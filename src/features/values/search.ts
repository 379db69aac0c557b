/** The search: probe, try what the probes suggest, try the switches, and again, until nothing comes closer. */

import { shapeOf } from '../../objects/compare/path.js';
import { isCredentialName } from '../../objects/secrets/password-text.js';
import { isWorkload } from '../../objects/workloads/workloads.js';
import { chunks, groupBy, unique } from '../../util/collections.js';
import { dig, type JsonMap, toJson } from '../../util/json.js';
import { count, some } from '../../util/text.js';
import { batchesOf, namingBatches } from './plan/batches.js';
import type { RenderFailure } from './plan/blame.js';
import { guessesFor, nextBatch, sitesOf } from './plan/candidates.js';
import { change, droppedBy, firstGain, gapsAt, namesakes, weightOf } from './plan/distance.js';
import { isNaming, keysOf, type ValueKey } from './plan/keys.js';
import type { LiveCopy, Site } from './plan/objects.js';
import { revealsAmong } from './plan/secrecy.js';
import type { Assignment } from './plan/settings.js';
import { dotted, type Setting, scalarsIn, valuesOf } from './plan/settings.js';
import type { Declared } from './plan/sources.js';
import { type Switch, switchesFor } from './plan/switches.js';
import type { Prober } from './prober.js';
import type { Renderer, Trial } from './renderer.js';

const MOST_ROUNDS = 12;
const MOST_PLACEHOLDERS = 20;
/** In each round, so many of the likeliest switches get a render each. The others share renders. */
const SINGLE_SWITCHES = 24;
const SWITCHES_TOGETHER = 12;
const MOST_PURSUITS = 12;

const PLACEHOLDER = 'not-yet-supplied';

/** What all the branches of one search share. */
interface Shared {
  renderer: Renderer;
  prober: Prober;
  given: JsonMap;
  declared: Declared[];
  /** What was tried in vain, each with how much differed where it would act. */
  rejected: Set<string>;
  pursuits: number;
}

function isFreeWord({ assignments: [one], group, sites }: Setting): boolean {
  const isFree =
    one !== undefined && one.value !== null && (typeof one.value === 'object' || dotted(one.path) !== group);
  return isFree && sites.some(({ path }) => /ontainers\.(?:args|command|env)\b/.test(shapeOf(path)));
}

export class Search {
  private lastResort: Setting[] = [];
  /** Free lists and maps of arguments or variables. A switch that gives the same is better, and is tried first. */
  private free: Setting[] = [];

  private constructor(
    private readonly shared: Shared,
    public settings: Setting[],
    public state: Trial,
  ) {}

  /** A value without which the chart fails gets a placeholder, until the live objects or the user supply it. */
  static async start(renderer: Renderer, prober: Prober, given: JsonMap): Promise<Search | RenderFailure> {
    const { sources } = renderer.chart;
    const settings: Setting[] = [];
    const first = await renderer.trial(given);
    for (let trial = first; ; trial = await renderer.trial(valuesOf(given, settings))) {
      if (!('error' in trial))
        return new Search(
          { renderer, prober, given, declared: sources.declared(), rejected: new Set(), pursuits: 0 },
          settings,
          trial,
        );
      const values = valuesOf(given, settings);
      const lines = /execution error/.test(trial.error) ? sources.referencesAt(trial.error) : [];
      const path = lines
        .slice(0, 2)
        .flat()
        .find((one) => dig(values, ...one) === undefined);
      if (!path || settings.length === MOST_PLACEHOLDERS) return 'error' in first ? first : trial;
      settings.push({
        assignments: [{ path, value: PLACEHOLDER }],
        group: dotted(path),
        sites: [],
        isPlaceholder: true,
      });
    }
  }

  get values(): JsonMap {
    return valuesOf(this.shared.given, this.settings);
  }

  async run(): Promise<void> {
    // A name means nothing until the chart renders the right kind of workload.
    if (![...this.state.pairs.values()].some(isWorkload)) await this.trySwitches('likely');
    for (let round = 0; round < MOST_ROUNDS && this.differs; round++) {
      const before = this.state;
      await this.infer(() => true, round === 0 || this.state.objects.length > namesakes(this.state).length);
      await this.trySwitches('likely');
      const isOpen = (site: Site) => gapsAt(this.state, [site]).length > 0 || gapsAt(before, [site]).length === 0;
      await this.tryAll(this.free.splice(0).filter(({ sites }) => sites.every(isOpen)));
      // What costs the most, or gives the worst values, waits until nothing else helps.
      if (this.state === before) await this.trySwitches('others');
      if (this.state === before) await this.tryAll(this.lastResort);
      if (this.state === before) break;
    }
    await this.prune();
  }

  private get differs(): boolean {
    const { gaps, unrendered, objects, pairs } = this.state;
    return gaps.length > 0 || unrendered.length > 0 || objects.length > pairs.size;
  }

  private keys(): ValueKey[] {
    return keysOf(this.state.seenValues(), this.shared.declared);
  }

  /** Names come first, since they show in many other fields. */
  private async infer(wanted: (key: ValueKey) => boolean, withNames: boolean, mayPursue = true): Promise<void> {
    for (const batches of [...(withNames ? [namingBatches] : []), batchesOf]) {
      if (this.state.gaps.length + this.state.unrendered.length === 0) return;
      this.shared.renderer.debug('probes');
      const { prober } = this.shared;
      const keys = this.keys().filter(wanted);
      const found = await prober.candidates(batches(keys, this.state), this.values, this.state);
      const guesses =
        batches === batchesOf ? keys.flatMap((key) => guessesFor(key, this.state, Boolean(prober.shapeOf(key)))) : [];
      // To move a probe is better than to drop it.
      await this.tryAll(
        guesses.filter(({ sites }) => sites.some((site) => dig(site, 'isInferred'))),
        false,
      );
      const candidates = [...found.settings, ...guesses];
      this.shared.renderer.debug(`tries ${count(candidates.length, 'candidate')}`);
      this.free = mayPursue ? candidates.filter(isFreeWord) : [];
      await this.tryAll(
        candidates.filter((one) => !this.free.includes(one)),
        mayPursue,
      );
      this.lastResort = found.lastResort;
    }
  }

  private async tryAll(candidates: Setting[], mayPursue = true): Promise<void> {
    const reveals = revealsAmong([...this.shared.renderer.live.byKey.values()]);
    const isGivenSecret = ({ path }: Assignment) =>
      isCredentialName(path.at(-1) ?? '') && dig(this.shared.given, ...path) !== undefined;
    let waiting = candidates.filter(({ assignments }) => !reveals(assignments) && !assignments.some(isGivenSecret));
    for (;;) {
      const batch = nextBatch(
        waiting.filter((setting) => !this.shared.rejected.has(this.idOf(setting))),
        this.state,
      );
      if (batch.length === 0) return;
      waiting = waiting.filter((setting) => !batch.includes(setting));
      await this.tryTogether(batch, mayPursue);
    }
  }

  private idOf(setting: Setting): string {
    return `${weightOf(gapsAt(this.state, sitesOf(setting, this.state)))} ${toJson(setting.assignments)}`;
  }

  /** Keeps the settings that bring the render closer. Where the batch breaks something, each half is tried. */
  private async tryTogether(batch: Setting[], mayPursue: boolean): Promise<void> {
    const trial = await this.trialWith(batch);
    const helps = (setting: Setting) => {
      const sites = sitesOf(setting, this.state);
      return (
        !trial ||
        sites.length === 0 ||
        weightOf(gapsAt(trial, sites)) < weightOf(gapsAt(this.state, sites)) ||
        sites.some(({ object }) => this.state.unrendered.some((live) => live === object))
      );
    };
    const useful = batch.filter(helps);
    const [only] = batch;
    if (trial && (useful.length === batch.length || batch.length === 1) && this.isCloser(trial))
      return this.accept(batch, trial);
    if (only && batch.length === 1) {
      const id = this.idOf(only);
      if (
        !(
          trial &&
          mayPursue &&
          useful.length > 0 &&
          (only.isSelector || isNaming({ path: only.assignments[0]?.path ?? [] })) &&
          (await this.pursue(only, trial))
        )
      )
        this.shared.rejected.add(id);
      return;
    }
    for (const setting of batch) if (!useful.includes(setting)) this.shared.rejected.add(this.idOf(setting));
    const half = useful.length < batch.length ? useful.length : Math.ceil(useful.length / 2);
    for (const part of [useful.slice(0, half), useful.slice(half)])
      if (part.length > 0) await this.tryTogether(part, mayPursue);
  }

  /** A switch or a name may come closer only together with other values, such as those of the block that it turns on. */
  private async pursue(setting: Setting, trial: Trial): Promise<boolean> {
    if (++this.shared.pursuits > MOST_PURSUITS) return false;
    const path = setting.assignments[0]?.path ?? [];
    const isNear = (key: ValueKey) =>
      setting.isSelector
        ? /labels$/i.test(key.name)
        : isNaming({ path })
          ? isNaming(key)
          : path.slice(0, -1).every((step, index) => key.path[index] === step) && key.path.length <= path.length + 2;
    // A free list or map may have supplied what the switch now renders too.
    const doubled = trial.gaps.flatMap(({ type, rendered }) =>
      type === 'extra' && !this.state.gaps.some((gap) => gap.rendered === rendered) ? [String(rendered)] : [],
    );
    const isDisplaced = ({ group, assignments: [one] }: Setting) =>
      (typeof one?.value === 'object'
        ? scalarsIn(one.value)
        : one && dotted(one.path) !== group
          ? one.path.slice(-1)
          : []
      ).some((text) => doubled.some((extra) => extra.includes(String(text))));
    const displaced = this.settings.filter(isDisplaced).map(({ group }) => group);
    const settings = [...this.settings.filter(({ group }) => !displaced.includes(group)), setting];
    const start =
      displaced.length > 0 ? await this.shared.renderer.trial(valuesOf(this.shared.given, settings)) : trial;
    if ('error' in start) return false;
    const branch = new Search({ ...this.shared, rejected: new Set() }, settings, start);
    await branch.infer((key) => isNear(key) || displaced.includes(key.name), true, false);
    // A label is cheaper than a workload that must be replaced.
    const mendsSelector =
      setting.isSelector &&
      gapsAt(branch.state, setting.sites).length === 0 &&
      droppedBy(this.state, branch.state).length === 0;
    if (!mendsSelector && !this.isCloser(branch.state)) return false;
    ({ settings: this.settings, state: this.state } = branch);
    return true;
  }

  private async trySwitches(which: 'likely' | 'others'): Promise<void> {
    if (!this.differs) return;
    const { rejected, renderer } = this.shared;
    const idOf = ({ setting, score }: Switch) => `${score > 0} ${toJson(setting.assignments)}`;
    const all = switchesFor(this.keys(), this.state).filter((one) => !rejected.has(idOf(one)));
    const chosen =
      which === 'likely'
        ? all.filter(({ score }) => score > 0).slice(0, SINGLE_SWITCHES)
        : all.filter(({ setting }) => typeof setting.assignments[0]?.value === 'boolean');
    renderer.debug(`tries ${count(chosen.length, 'switch', 'switches')}`);
    // A switch that turns a block off would hide one that turns a part of it on.
    const alike = groupBy(chosen, ({ turnsOn }) => String(turnsOn)).map((same) => same.map(({ setting }) => setting));
    const gaining = await this.tryGroups(
      alike.flatMap((settings) => chunks(settings, which === 'likely' ? 1 : SWITCHES_TOGETHER)),
    );
    // A switch that gains something and breaks something else may do better once other values are found.
    for (const one of chosen) if (!gaining.includes(one.setting.group)) rejected.add(idOf(one));
  }

  /** Finds the switches that gain anything, by halving each group that does, and then tries those. Gives their keys. */
  private async tryGroups(groups: Setting[][]): Promise<string[]> {
    const { state } = this;
    const gaining = async (group: Setting[]): Promise<[Setting, Trial][]> => {
      const trial = await this.trialWith(group);
      const site = trial && firstGain(state, trial);
      const [only] = group;
      if (only && group.length === 1)
        return site && droppedBy(state, trial).length === 0 ? [[{ ...only, sites: [site] }, trial]] : [];
      // Behind a switch that fails, or that drops an object with differences, another may gain.
      const hides = (object: LiveCopy) => gapsAt(state, [{ object, path: [] }]).some(({ type }) => type === 'extra');
      if (trial && !site && !droppedBy(state, trial).some(hides)) return [];
      return (await Promise.all(chunks(group, Math.ceil(group.length / 2)).map(gaining))).flat();
    };
    const found = (await Promise.all(groups.map(gaining))).flat();
    const ranked = found
      .map(([setting, trial]) => ({ setting, trial, by: Math.min(change(state, trial), 1) }))
      .sort((a, b) => a.by - b.by);
    for (const { setting, trial: first } of ranked) {
      const trial = this.state === state ? first : await this.trialWith([setting]);
      if (trial && this.isCloser(trial)) this.accept([setting], trial);
      else if (trial && firstGain(this.state, trial) && setting.assignments[0]?.value !== false)
        await this.pursue(setting, trial);
    }
    return found.map(([{ group }]) => group);
  }

  /** Drops each value without which the render is no further away, such as a name that a later one has replaced. */
  private async prune(): Promise<void> {
    this.shared.renderer.debug('drops the needless values');
    const without = async (group: Setting[]) => {
      const trial = await this.shared.renderer.trial(
        valuesOf(
          this.shared.given,
          this.settings.filter((one) => !group.includes(one)),
        ),
      );
      return 'error' in trial || change(this.state, trial) > 0 ? undefined : trial;
    };
    const groups = groupBy(this.settings, ({ group, isPlaceholder }) => `${isPlaceholder} ${group}`);
    const { state } = this;
    const trials = await Promise.all(groups.map(without));
    for (const [index, group] of groups.entries()) {
      const trial = trials[index] && (this.state === state ? trials[index] : await without(group));
      if (!trial) continue;
      this.settings = this.settings.filter((one) => !group.includes(one));
      this.state = trial;
    }
  }

  private async trialWith(more: Setting[]): Promise<Trial | undefined> {
    const trial = await this.shared.renderer.trial(valuesOf(this.values, more));
    return 'error' in trial ? undefined : trial;
  }

  private isCloser(trial: Trial): boolean {
    return change(this.state, trial) < 0 && trial.repeatedKeys() <= this.state.repeatedKeys();
  }

  private accept(settings: Setting[], trial: Trial): void {
    // The comment names a field that the value has mended.
    const named = settings.flatMap((setting) => {
      const mended = sitesOf(setting, this.state).filter((site) => gapsAt(this.state, [site]).length > 0);
      const { assignments, group } = setting;
      // Of values that were found together, a later one may make some needless.
      return assignments.map((one) => ({
        assignments: [one],
        group: assignments.length > 1 ? dotted(one.path) : group,
        sites: [...mended, ...setting.sites],
      }));
    });
    this.shared.renderer.debug(`keeps ${some(unique(named.map(({ group }) => group)), 20)}`);
    this.settings = [...this.settings, ...named];
    this.state = trial;
  }
}
