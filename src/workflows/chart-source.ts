import { devNull } from 'node:os';
import { type Flag, HelmArguments } from '../helm/arguments.js';
import { chartCrds, HistoryForbidden, renderChart } from '../helm/render.js';
import type { Transform } from '../helm/user-renderer.js';
import { withReadableValues } from '../helm/values.js';
import { withoutPassword } from '../model/text.js';
import { once } from '../system/async.js';
import type { Session } from './session.js';
import type { Source } from './source.js';

/** A CHART operand, rendered as `helm upgrade --install` would render it. */
export async function loadChart(session: Session, chart: string, flags: Flag[]): Promise<Source> {
  const given = new HelmArguments(
    ['upgrade', session.release.name, chart],
    [{ name: 'install', value: undefined }, ...flags],
  );
  const args = await session.interrupt.race(withReadableValues(given));
  const source = await chartSource(session, args).catch((error: unknown) => {
    // Reading Helm's history means reading every Secret, which a least-privilege account may not.
    if (!(error instanceof HistoryForbidden) || args.isOn('reuse-values') || args.isOn('reset-then-reuse-values'))
      throw error;
    session.warn(
      "may not read Helm's history, so the chart is rendered as a first install, without the release's earlier values",
    );
    // Helm's in-memory storage starts from a file, and an empty one means no releases.
    const helm = {
      ...session.helm,
      env: { ...session.helm.env, HELM_DRIVER: 'memory', HELM_MEMORY_DRIVER_DATA: devNull },
    };
    return chartSource({ ...session, helm }, args);
  });
  return { ...source, words: wordsFor(given) };
}

export async function chartSource(session: Session, args: HelmArguments, theirs?: Transform): Promise<Source> {
  session.progress('Rendering the chart');
  // A cluster that is down, hangs or turns us away is found here, within our time limit and in our words.
  await session.discovery.find('v1', 'Secret');
  // With our token, Helm need not run the credential plugin, and prompt, again. A deploy may outlast it, so not there.
  const token = (await session.client.pluginToken()) ?? session.helm.env.HELM_KUBETOKEN;
  const helm = { ...session.helm, env: { ...session.helm.env, HELM_KUBETOKEN: token } };
  return {
    origin: 'chart',
    objects: await renderChart(args, helm, theirs),
    crds: once(async () => (args.isOn('skip-crds') ? [] : chartCrds(args, session.helm))),
    words: wordsFor(args),
  };
}

function wordsFor({ positionals, flags }: HelmArguments): string[] {
  const shown = flags.filter(({ name }) => ['values', 'version', 'repo'].includes(name));
  return [positionals[2] ?? '', ...shown.flatMap(({ name, value }) => [`--${name}`, value ?? ''])].map(withoutPassword);
}
