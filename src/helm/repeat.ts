/** Spells the command of a run again, for a remedy that is pasted whole. */

import { isCredentialName } from '../objects/secrets/password-text.js';
import type { Secrecy } from '../objects/secrets/secrecy.js';
import type { RunContext } from '../system/context.js';
import { commandLine, withoutPassword } from '../util/text.js';
import type { Wording } from '../util/wording.js';
import type { Caller } from './caller.js';
import type { Cluster } from './cluster.js';
import { connectionArgs } from './connection.js';
import { flagsWith, HELM_FLAGS } from './flags.js';
import { type Flag, flag, flagWords } from './pflag.js';

const READ_ONCE = /(?:^|[=,])(?:-|\/dev\/stdin|\/(?:dev|proc\/self)\/fd\/\d+)(?:,|$)/;
const CREDENTIALS = ['password', 'token', 'kube-token'];

/** For one of our own commands. `secrets` are the texts that its Secrets hold. */
export function repeatOurs(cluster: Cluster, secrets: string[]): Wording['again'] {
  const { context, namespace, options } = cluster;
  const { typed, program, secrecy } = context;
  if (!typed || typed.some((word) => READ_ONCE.test(word))) return undefined;
  return (flags, deploys) => {
    // Helm takes its own flags out of a plugin's arguments.
    const taken = program.startsWith('helm') ? ['-n', namespace, ...connectionArgs(options, 'helm')] : [];
    const at = typed.indexOf('apply');
    const own = deploys ? ['upgrade', '--install', ...(at === -1 ? typed : typed.toSpliced(at, 1))] : typed;
    const end = own.includes('--') ? own.indexOf('--') : own.length;
    return [program, ...speltWords(own.toSpliced(end, 0, ...taken, ...flagWords(flags)), secrets, secrecy)].join(' ');
  };
}

/** For the Helm whose post-renderer we are. */
export function repeatHelm(
  { args, argv }: Caller,
  { program, secrecy }: RunContext,
  secrets: string[],
): Wording['again'] {
  const [verb = '', ...operands] = args.positionals;
  if (verb === 'template' || argv.some((word) => READ_ONCE.test(word))) return undefined;
  return (flags, deploys) => {
    if (!deploys) {
      const passed = flags.map((one) =>
        HELM_FLAGS.has(one.name) ? one : flag('post-renderer-args', flagWords([one])[0]),
      );
      const end = argv.includes('--') ? argv.indexOf('--') : argv.length;
      return speltWords(argv.toSpliced(end, 0, ...flagWords(passed)), secrets, secrecy).join(' ');
    }
    const ours = args.all('post-renderer-args').filter((word) => !/^--(?:release|write|namespace)\b/.test(word));
    const words = [
      verb,
      ...operands,
      ...flagWords(args.omit(...flagsWith('post-renders')).flags),
      ...ours,
      ...flagWords(flags),
    ];
    return [program, ...speltWords(words, secrets, secrecy)].join(' ');
  };
}

/** This run's command, for a page. Which `--set` values are secret is not known to every command, so all are left out. */
export function typedCommand(program: string, typed: string[], secrecy: Secrecy): string {
  return secrecy.hideInMessage([program, ...speltWords(typed, undefined, secrecy)].join(' '));
}

function speltWords(words: string[], secrets: string[] | undefined, secrecy: Secrecy): string[] {
  const isSecret = (name: string) => [...flagsWith('secret'), ...CREDENTIALS].includes(name);
  const rest = [...words];
  const spelling: string[] = [];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, name = '', value] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (isSecret(name)) spelling.push(spelt({ name, value: value ?? rest.shift() }, secrets, secrecy));
    else spelling.push(withoutPassword(word) === word ? commandLine([word]) : `"${name && `--${name}=`}\${URL:?}"`);
  }
  return spelling;
}

/** A value that may be secret is left to a variable, without which the shell refuses the command. */
export function spelt({ name, value }: Flag, secrets: string[] | undefined, secrecy: Secrecy): string {
  if (value === undefined) return `--${name}`;
  const items = /^set(?:-string)?$/.test(name) && !/[{\\]/.test(value) ? value.split(',') : [];
  if (items.length > 1) return items.map((item) => spelt({ name, value: item }, secrets, secrecy)).join(' ');
  const isCredential = CREDENTIALS.includes(name);
  if (!isCredential && !flagsWith('secret').includes(name)) return commandLine([`--${name}=${withoutPassword(value)}`]);
  const keys = isCredential ? [name] : [...value.matchAll(/(?:^|,)([\w.[\]/-]+)=/g)].map(([, key = '']) => key);
  const parts = value.split(/[=,"{}[\]]/).filter((part) => part.length >= 3);
  const mayBeSecret =
    isCredential ||
    isCredentialName(value.replace(/=[^=]*$/, '')) ||
    keys.some(isCredentialName) ||
    withoutPassword(value) !== value ||
    secrecy.hide(value) !== value ||
    !secrets ||
    secrets.some((secret) => parts.some((part) => secret.includes(part) || part.includes(secret)));
  if (!mayBeSecret) return commandLine([`--${name}=${value}`]);
  const [key = 'value'] = keys;
  const variable = key.toUpperCase().replace(/\W+/g, '_').replace(/^\d/, '_$&');
  const asks = keys.length === 1 && !isCredential ? `${key}=` : '';
  return `"--${name}=${asks}\${${variable}:?}"`;
}
