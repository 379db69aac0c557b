/** Which values of a probe made the chart fail. Without an answer the probe is halved, which takes more renders. */

import { splitDocuments } from '../../../objects/manifests/documents.js';
import { parseYaml } from '../../../objects/manifests/parse.js';
import { unique } from '../../../util/collections.js';
import { dig } from '../../../util/json.js';
import type { ValueKey } from './keys.js';
import type { Marker, Probe } from './markers.js';
import { dotted } from './settings.js';
import type { ChartSources } from './sources.js';

export interface RenderFailure {
  error: string;
  /** What Helm prints under --debug when a template gives broken YAML. */
  output: string;
}

export interface Suspects {
  keys: ValueKey[];
  /** They need no other probe before they are set aside. */
  areGuilty: boolean;
}

export function suspectsOf(failure: RenderFailure, probe: Probe, sources: ChartSources): Suspects {
  const keys = culpritsOf(failure, probe, sources);
  // A chart's own check may reject two values only together.
  if (keys.length > 0)
    return { keys, areGuilty: keys.length < probe.keys.length && !/execution error/.test(failure.error) };
  const names = sources.referencesAround(failure.error).map(dotted);
  return { keys: probe.keys.flatMap(([key]) => (names.includes(key.name) ? [key] : [])), areGuilty: false };
}

function culpritsOf({ error, output }: RenderFailure, probe: Probe, sources: ChartSources): ValueKey[] {
  const keys = probe.keys.map(([key]) => key);
  const inBrokenYaml = splitDocuments({ file: '', text: output }).flatMap(({ text }) => markersAtFault(text, probe));
  if (inBrokenYaml.length > 0) return unique(inBrokenYaml.map(({ key }) => key));

  const quoted = probe.markersIn(error).map(({ key }) => key);
  if (quoted.length > 0) return unique(quoted);
  for (const references of sources.referencesAt(error)) {
    const names = references.map(dotted);
    const named = keys.filter(({ name }) => names.includes(name));
    if (named.length > 0) return named;
  }
  return keys.filter(({ name }) => name.includes('.') && error.includes(name));
}

function markersAtFault(text: string, probe: Probe): Marker[] {
  if (probe.markersIn(text).length === 0) return [];
  try {
    // A list of whole objects, such as `extraObjects`, gives a document that is none.
    return dig(parseYaml(text), 'kind') ? [] : probe.markersIn(text);
  } catch (error) {
    const line = Number(dig(error, 'mark', 'line') ?? 0);
    const near = text
      .split('\n')
      .slice(Math.max(0, line - 3), line + 1)
      .reverse();
    return near.map((one) => probe.markersIn(one)).find((markers) => markers.length > 0) ?? [];
  }
}
