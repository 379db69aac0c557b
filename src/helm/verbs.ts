/** The same deploy under Helm's other verb. */

import { HelmArguments } from './arguments.js';
import { flagsOfVerb, flagsWith } from './flags.js';
import { flag } from './pflag.js';

export function mayInstall(args: HelmArguments): boolean {
  return args.positionals[0] === 'install' || args.isOn('install');
}

/** An install that reads the history only after its post-renderer, and supersedes the latest revision whatever its status. */
export function asReplacingInstall(args: HelmArguments): HelmArguments {
  const auto = args.value('server-side') === 'auto' ? ['server-side'] : [];
  const { flags } = args.omit(...flagsOfVerb('upgrade', 'install'), ...auto, 'replace').add(flag('replace'));
  return new HelmArguments(['install', ...args.positionals.slice(1)], flags);
}

/** An upgrade of a release that has no chart yet, and so no values to reuse: empty ones would replace its defaults. */
export function asFirstUpgrade(args: HelmArguments): HelmArguments {
  const { flags } = args.omit(...flagsOfVerb('install', 'upgrade'), ...flagsWith('reuses'), 'install');
  // In `install` this is a switch, and may have no value.
  const spelt = flags.map((given) => (given.name === 'server-side' ? flag(given.name, given.value ?? 'true') : given));
  return new HelmArguments(['upgrade', ...args.positionals.slice(1)], spelt);
}

/** An atomic run also waits. */
export function withoutRollback(args: HelmArguments): HelmArguments {
  const waits = args.value('wait') !== undefined && !/^(?:false|hookOnly)$/.test(args.value('wait') ?? '');
  const plain = args.omit(...flagsWith('atomic'));
  return waits ? plain : plain.omit('wait').add(flag('wait'));
}

/** The same chart and values as an `upgrade --install`, whatever the verb was. `reusing` lays them over the release's. */
export function asRepeat(args: HelmArguments, reusing: boolean, hasValues: boolean): HelmArguments {
  const [verb, ...operands] = args.positionals;
  const own = args.withRole('base');
  const reuse = reusing ? [flag('reset-then-reuse-values')] : verb === 'upgrade' ? own : [flag('reset-values')];
  const given = args.withRole('locates', 'values', 'renders');
  return new HelmArguments(['upgrade', ...operands], [flag('install'), ...given, ...(hasValues ? reuse : [])]);
}
