/** What a chart has already, for `--update` to add to. */

import type { JsonMap } from '../../../util/json.js';
import { dig } from '../../../util/json.js';
import { keysOf } from './values.js';
import type { Variant } from './variants.js';

export interface ExistingChart {
  /** The text of each file in templates/, the path of each in crds/, and the values files. */
  files: Map<string, string>;
  /** Its values in each environment. */
  values: JsonMap[];
  /** Its ConfigMaps and Secrets, each with its file in templates/. A ConfigMap has its live data. */
  configuration: (Variant & { file: string })[];
}

export const NO_CHART: ExistingChart = { files: new Map(), values: [], configuration: [] };

export function definesIn(template: string): string[] {
  return [...template.matchAll(/\{\{-?\s*define\s+"([^"]+)"/g)].map(([, name = '']) => name);
}

export function definesOf({ files }: ExistingChart): string[] {
  return [...files].flatMap(([path, text]) => (path.startsWith('templates/') ? definesIn(text) : []));
}

export function keysUnder({ values }: ExistingChart, ...path: string[]): string[] {
  return keysOf(values.map((one) => dig(one, ...path)));
}
