/** The same deploy under Helm's other verb. */

import { HelmArguments } from './arguments.js';
import { flag } from './pflag.js';

const OF_AN_UPGRADE = ['install', 'history-max', 'cleanup-on-fail', 'recreate-pods', 'reset-values'];
const OF_AN_INSTALL = ['replace', 'generate-name', 'name-template'];
/** Where there is no release yet, these would put empty values in the place of the chart's defaults. */
const REUSING = ['reuse-values', 'reset-then-reuse-values'];

export function mayInstall(args: HelmArguments): boolean {
  return args.positionals[0] === 'install' || args.isOn('install');
}

/** An install that reads the history only after its post-renderer, and supersedes the latest revision whatever its status. */
export function asReplacingInstall(args: HelmArguments): HelmArguments {
  const auto = args.value('server-side') === 'auto' ? ['server-side'] : [];
  const { flags } = args.omit(...OF_AN_UPGRADE, ...REUSING, ...auto, 'replace').add(flag('replace'));
  return new HelmArguments(['install', ...args.positionals.slice(1)], flags);
}

/** An upgrade of a release that has no chart yet, and so no values to reuse. */
export function asFirstUpgrade(args: HelmArguments): HelmArguments {
  const { flags } = args.omit(...OF_AN_INSTALL, ...REUSING, 'install');
  // In `install` this is a switch, and may have no value.
  const spelt = flags.map((given) => (given.name === 'server-side' ? flag(given.name, given.value ?? 'true') : given));
  return new HelmArguments(['upgrade', ...args.positionals.slice(1)], spelt);
}

/** An atomic run also waits. */
export function withoutRollback(args: HelmArguments): HelmArguments {
  const waits = args.value('wait') !== undefined && !/^(?:false|hookOnly)$/.test(args.value('wait') ?? '');
  const plain = args.omit('atomic', 'rollback-on-failure');
  return waits ? plain : plain.omit('wait').add(flag('wait'));
}

/** The flags that say which chart it is, and give it its values. */
export const OF_THE_CHART =
  /^(?:values|set(?:-\w+)?|version|repo|devel|username|password|\w+-file|keyring|verify|insecure-skip-tls-verify|pass-credentials|plain-http|registry-config|repository-c\w+|skip-schema-validation)$/;

/** The same chart and values as an `upgrade --install`, whatever the verb was. `reusing` lays them over the release's. */
export function asRepeat(args: HelmArguments, reusing: boolean, hasValues: boolean): HelmArguments {
  const [verb, ...operands] = args.positionals;
  const own = args.flags.filter(({ name }) => REUSING.includes(name) || name === 'reset-values');
  const reuse = reusing ? [flag('reset-then-reuse-values')] : verb === 'upgrade' ? own : [flag('reset-values')];
  const given = args.flags.filter(({ name }) => OF_THE_CHART.test(name) || name === 'enable-dns');
  return new HelmArguments(['upgrade', ...operands], [flag('install'), ...given, ...(hasValues ? reuse : [])]);
}
