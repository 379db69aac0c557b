/** What the bare command leaves to the user. */

import { replacesPods } from '../../adopt/checks/pod-changes.js';
import type { AdoptionOutcome } from '../../adopt/plan/step.js';
import { secretTextsOf } from '../../adopt/report.js';
import type { HelmArguments } from '../../helm/arguments.js';
import { POST_RENDERER } from '../../helm/caller.js';
import type { Source } from '../../helm/charts/chart-source.js';
import { spelt } from '../../helm/repeat.js';
import type { Secrecy } from '../../objects/secrets/secrecy.js';
import { isStatefulSet } from '../../objects/workloads/workloads.js';
import { withoutPassword } from '../../util/text.js';
import type { Wording } from '../../util/wording.js';

export function nextSteps(
  { steps, release, helmStart }: AdoptionOutcome,
  source: Source,
  args: HelmArguments,
  wording: Wording,
  secrecy: Secrecy,
): string | undefined {
  if (!steps.some(({ state, firstWrite }) => state === 'adopted' || firstWrite)) return undefined;
  const chart = source.origin === 'chart' ? withoutPassword(args.positionals[2] ?? '') : 'CHART';
  const upgrade = ['upgrade', '--install', release.name, chart, '-n', release.namespace];
  const secrets = secretTextsOf(steps);
  const flags = args.flags.map((given) => spelt(given, secrets, secrecy));
  const isFirst = helmStart?.canGoBack && !helmStart.hasChart;
  return [
    `Now deploy${source.origin === 'chart' ? '' : ', with your chart and values'}${isFirst ? '. The release exists from here on, so `helm install` would find its name in use' : ''}:`,
    `  ${[wording.command('helm', ...upgrade), ...flags].join(' ')}`,
    isFirst &&
      source.origin !== 'chart' &&
      "That is an upgrade, so Helm will not install the chart's crds/, and --reuse-values would drop its default values.",
    steps.some((step) => step.firstWrite && isStatefulSet(step) && replacesPods(step)) &&
      `If a StatefulSet's new pod never gets ready, Helm's rollback leaves that pod. This replaces it:\n  ${wording.ours('rollback', release.name, '--as-found', '-n', release.namespace)}`,
    `After plain Helm, an uninstall would delete the adopted objects. To prevent that too, add --post-renderer ${POST_RENDERER}`,
    '(on Helm 4, after `kubectl adopt setup`), or put `kubectl adopt` in the place of `helm`.',
  ]
    .filter(Boolean)
    .join('\n');
}
