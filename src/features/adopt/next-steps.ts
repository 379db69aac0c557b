/** What the bare command leaves to the user. */

import { replacesPods } from '../../adopt/checks/pod-changes.js';
import type { AdoptionOutcome } from '../../adopt/plan/step.js';
import type { HelmArguments } from '../../helm/arguments.js';
import { POST_RENDERER } from '../../helm/caller.js';
import type { Source } from '../../helm/charts/chart-source.js';
import { flagsWith } from '../../helm/flags.js';
import type { Flag } from '../../helm/pflag.js';
import { isSecret } from '../../objects/kubernetes.js';
import { isCredentialName } from '../../objects/secrets/password-text.js';
import type { Secrecy } from '../../objects/secrets/secrecy.js';
import { revealingTexts } from '../../objects/secrets/values.js';
import { isStatefulSet } from '../../objects/workloads/workloads.js';
import { commandLine, withoutPassword } from '../../util/text.js';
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
  const secrets = steps.filter(isSecret).flatMap((step) => revealingTexts(step.rendered.content()));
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

/** A value that may be secret is left to a variable, without which the shell refuses the command. */
function spelt({ name, value }: Flag, secrets: string[], secrecy: Secrecy): string {
  if (value === undefined) return `--${name}`;
  if (!flagsWith('secret').includes(name)) return commandLine([`--${name}=${withoutPassword(value)}`]);
  const keys = name === 'password' ? [name] : [...value.matchAll(/(?:^|,)([\w.[\]/-]+)=/g)].map(([, key = '']) => key);
  const parts = value.split(/[=,"{}[\]]/).filter((part) => part.length >= 3);
  const mayBeSecret =
    name === 'password' ||
    isCredentialName(value.replace(/=[^=]*$/, '')) ||
    keys.some(isCredentialName) ||
    withoutPassword(value) !== value ||
    secrecy.hide(value) !== value ||
    secrets.some((secret) => parts.some((part) => secret.includes(part) || part.includes(secret)));
  if (!mayBeSecret) return commandLine([`--${name}=${value}`]);
  const [key = 'value'] = keys;
  const variable = key.toUpperCase().replace(/\W+/g, '_').replace(/^\d/, '_$&');
  const asks = keys.length === 1 && name !== 'password' ? `${key}=` : '';
  return `"--${name}=${asks}\${${variable}:?}"`;
}
