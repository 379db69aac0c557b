/** Runs the probes, and remembers which values a chart cannot take in which shape. */

import { isCrd, keyOf } from '../../objects/kubernetes.js';
import { isRollingWorkload } from '../../objects/workloads/workloads.js';
import { groupBy } from '../../util/collections.js';
import { type JsonMap, toJson } from '../../util/json.js';
import { count, some } from '../../util/text.js';
import type { Batch } from './plan/batches.js';
import { suspectsOf } from './plan/blame.js';
import { candidatesFrom } from './plan/candidates.js';
import type { Comparison } from './plan/distance.js';
import type { Shape, ValueKey } from './plan/keys.js';
import { Probe } from './plan/markers.js';
import { secretTexts } from './plan/objects.js';
import { type Setting, withAssignments } from './plan/settings.js';
import type { Renderer } from './renderer.js';

/** A marker may hide another, as a full name hides a name. So those that did not show are probed again, this often. */
const REPEATS = 3;

export interface Candidates {
  settings: Setting[];
  /** These would put a list's items in another order than the live one. */
  lastResort: Setting[];
}

export class Prober {
  /** For each key of each rendered Secret, the values that go into it. */
  readonly fills = new Map<string, Set<string>>();
  private readonly failures = new Map<string, number>();

  constructor(private readonly renderer: Renderer) {}

  async candidates(batches: Batch[], values: JsonMap, state: Comparison): Promise<Candidates> {
    const found: Candidates = { settings: [], lastResort: [] };
    const probeAll = async ({ keys, companions }: Batch) => {
      let waiting = keys;
      for (let repeat = 0; repeat <= REPEATS && waiting.length + (repeat === 0 ? companions.length : 0) > 0; repeat++) {
        const shapes = waiting.map((key) => this.shapeOf(key));
        const seen = await this.probe([...companions, ...waiting], values, state, found);
        const reshaped = waiting.filter((key, index) => this.shapeOf(key) !== shapes[index]);
        const hides = waiting.some((key) => seen.has(key));
        waiting = (hides ? waiting.filter((key) => !seen.has(key) || reshaped.includes(key)) : reshaped).filter((key) =>
          this.shapeOf(key),
        );
      }
    };
    await Promise.all(batches.map(probeAll));
    // The renders end in any order, and the result must not depend on that.
    const distinct = (settings: Setting[]) =>
      groupBy(settings, ({ assignments }) => toJson(assignments))
        .map((same) => same.reduce((a, b) => (b.sites.length > a.sites.length ? b : a)))
        .sort((a, b) => (toJson(a.assignments) < toJson(b.assignments) ? -1 : 1));
    return { settings: distinct(found.settings), lastResort: distinct(found.lastResort) };
  }

  /** Undefined when the chart takes no marker there. */
  shapeOf({ name, shapes }: ValueKey): Shape | undefined {
    return shapes[this.failures.get(name) ?? 0];
  }

  private fail(keys: ValueKey[]): void {
    for (const { name } of keys) this.failures.set(name, (this.failures.get(name) ?? 0) + 1);
  }

  /** Gives the keys whose markers showed. A key under which the chart fails is set aside, and the others go on. */
  private async probe(keys: ValueKey[], values: JsonMap, state: Comparison, found: Candidates): Promise<Set<ValueKey>> {
    const shaped = keys.flatMap((key): [ValueKey, Shape][] => {
      const shape = this.shapeOf(key);
      return shape ? [[key, shape]] : [];
    });
    if (shaped.length === 0) return new Set();
    const probe = new Probe(shaped);
    const result = await this.renderer.probe(withAssignments(values, probe.assignments), state.pairs);
    const kept = 'error' in result ? [] : [...result.pairs.values()];
    // A marker that turns a workload off hides all the others.
    if (
      'error' in result ||
      [...state.pairs.values()].some((live) => isRollingWorkload(live) && !kept.includes(live))
    ) {
      const all = shaped.map(([key]) => key);
      const { keys: suspects, areGuilty } =
        all.length === 1
          ? { keys: all, areGuilty: true }
          : 'error' in result
            ? suspectsOf(result, probe, this.renderer.chart.sources)
            : { keys: [], areGuilty: false };
      this.renderer.debug(
        `fails on a probe of ${count(all.length, 'value')}, and suspects ${some(suspects.map(({ name }) => name)) || 'none'}`,
      );
      if (areGuilty) this.fail(suspects);
      const half =
        areGuilty || (suspects.length > 0 && suspects.length < all.length)
          ? suspects
          : all.slice(0, Math.ceil(all.length / 2));
      const parts = [all.filter((key) => !half.includes(key)), ...(areGuilty ? [] : [half])];
      const seen = await Promise.all(parts.map((part) => this.probe(part, values, state, found)));
      return new Set(seen.flatMap((one) => [...one]));
    }

    const text = result.objects.flatMap((object) => (isCrd(object) ? [] : [object.text])).join('\n');
    this.fail(probe.misshapenIn(text));
    found.settings.push(...candidatesFrom(probe, result.pairs, state, false));
    found.lastResort.push(...candidatesFrom(probe, result.pairs, state, true));
    const inSecrets = result.objects.flatMap((object) =>
      secretTexts(object).flatMap(([name, clear]) => {
        const markers = probe.markersIn(clear);
        const id = `${keyOf(result.pairs.get(object) ?? object)} ${name}`;
        this.fills.set(id, new Set([...(this.fills.get(id) ?? []), ...markers.map(({ key }) => key.name)]));
        return markers;
      }),
    );
    return new Set([...probe.markersIn(text), ...inSecrets].map(({ key }) => key));
  }
}
