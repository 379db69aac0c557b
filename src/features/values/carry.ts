/** After the search: gives the new pods the claim, the Secret and the data path of the old ones. */

import { isSecret } from '../../objects/kubernetes.js';
import type { JsonMap } from '../../util/json.js';
import { keysOf } from './plan/keys.js';
import type { Setting } from './plan/settings.js';
import { valuesOf } from './plan/settings.js';
import type { Need } from './plan/state.js';
import { needsIn } from './plan/state.js';
import type { Renderer, Trial } from './renderer.js';

export interface Found {
  settings: Setting[];
  state: Trial;
}

const MOST_TRIES = 8;

export async function carryState(start: Found, given: JsonMap, renderer: Renderer): Promise<Found> {
  const declared = renderer.chart.sources.declared();
  const secrets = [...renderer.live.byKey.values()].filter(isSecret);
  const needsOf = ({ state }: Found) => needsIn(state, keysOf(state.seenValues(), declared), secrets);
  const weigh = (found: Found) => needsOf(found).reduce((sum, { weight }) => sum + weight, 0);
  const under = async (settings: Setting[]): Promise<Found | undefined> => {
    const state = await renderer.trial(valuesOf(given, settings));
    return 'error' in state ? undefined : { settings, state };
  };
  const mended = async (found: Found, wanted: (need: Need) => boolean): Promise<Found> => {
    for (const need of needsOf(found).filter(wanted))
      for (const setting of need.tries.slice(0, MOST_TRIES)) {
        const tried = await under([...found.settings, setting]);
        // A Secret helps only together with the names of its keys.
        const next = tried && (need.secret ? tried : await mended(tried, ({ secret }) => secret !== undefined));
        if (next && weigh(next) < weigh(found)) return mended(next, wanted);
      }
    return found;
  };
  const found = await mended(start, () => true);
  // No pod starts without a key that it reads, so the chart's own Secret is the better one then.
  const useless = needsOf(found).flatMap(({ secret }) => secret ?? []);
  const rest = found.settings.filter(
    ({ assignments, group }) =>
      !/secret/i.test(group) || !assignments.some(({ value }) => useless.includes(String(value))),
  );
  return (rest.length < found.settings.length && (await under(rest))) || found;
}
