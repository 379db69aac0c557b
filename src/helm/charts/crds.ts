import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { separateFiles } from '../../objects/manifests/joined-files.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import { isFolder } from '../../system/files.js';
import type { HelmArguments } from '../arguments.js';
import { flagWords } from '../pflag.js';
import type { Helm } from '../program.js';
import { renderError } from './render-error.js';

/** What the chart's `crds/` folders hold. Helm installs those before it renders. */
export async function chartCrds(helm: Helm, args: HelmArguments): Promise<Rendered[]> {
  if (lacksCrds(args.positionals[2] ?? '')) return [];
  const show = ['show', 'crds', ...flagWords(args.withRole('locates')), '--', args.positionals[2] ?? ''];
  const { code, stdout, stderr } = await helm.run(show, { signal: helm.context.interrupt.stopping });
  if (code !== 0) throw renderError(stderr, [args.value('password')]);
  return readObjects({ file: "the chart's crds", text: separateFiles(stdout.toString()) }, { trusted: true });
}

/** The same, but none under --skip-crds. */
export async function crdsUnlessSkipped(helm: Helm, args: HelmArguments): Promise<Rendered[]> {
  return args.isOn('skip-crds') ? [] : chartCrds(helm, args);
}

/** A chart's folder shows this without a run of Helm, unless it has a packed subchart. */
function lacksCrds(chart: string): boolean {
  const subcharts = isFolder(join(chart, 'charts')) ? readdirSync(join(chart, 'charts')) : [];
  return (
    existsSync(join(chart, 'Chart.yaml')) &&
    !existsSync(join(chart, 'crds')) &&
    subcharts.every((name) => lacksCrds(join(chart, 'charts', name)))
  );
}
