import { isCrd } from '../../objects/kubernetes.js';
import { readObjects } from '../../objects/manifests/objects.js';
import { HelmArguments } from '../arguments.js';
import { flag } from '../pflag.js';
import type { Helm } from '../program.js';
import type { ChartRequest } from './chart-request.js';

/** Only `helm template` leaves out the `crds/` of disabled subcharts. Undefined when the chart needs a cluster to render. */
export async function installedCrdNames(helm: Helm, { args, values }: ChartRequest): Promise<Set<string> | undefined> {
  const flags = [...args.withRole('locates', 'values', 'renders'), flag('include-crds')];
  const template = new HelmArguments(['template', ...args.positionals.slice(1)], flags);
  const { code, stdout } = await helm.run(template.toArgv(), { ...values, signal: helm.context.interrupt.stopping });
  if (code !== 0) return undefined;
  const objects = readObjects({ file: "the chart's crds", text: stdout.toString() }, { trusted: true });
  return new Set(objects.filter(isCrd).map(({ name }) => name));
}
