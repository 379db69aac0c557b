import type { Interfaces } from '@oclif/core';
import { HELM_FLAGS } from '../helm/flags.js';
import { loadKubeconfig } from '../kube/kubeconfig.js';
import { Exit, type ExitCode } from '../util/errors.js';
import { HelmCommand } from './helm-command.js';
import { type Commands, readLoosely } from './route.js';
import { terminal } from './terminal.js';

/** Cobra's directives, which kubectl and Helm both pass on to the shell. */
const FILES = ':0';
const NO_FILES = ':4';

/** Lines in Cobra's protocol for the last word of `argv`. It asks no cluster, so a Tab never waits. */
export function completions(argv: string[], commands: Commands): string[] {
  const before = argv.slice(0, -1);
  const word = argv.at(-1) ?? '';
  const [first] = readLoosely(before, commands).positionals;
  const command = commands[first !== undefined && Object.hasOwn(commands, first) ? first : 'apply'];
  const flags: Interfaces.FlagInput = command?.flags ?? {};
  const offer = (candidates: readonly string[], typed = word) => [
    ...candidates.filter((candidate) => candidate.startsWith(typed)),
    NO_FILES,
  ];

  const [, attached, typed] = /^(--[\w-]+)=(.*)$/.exec(word) ?? [];
  const previous = attached ?? before.at(-1);
  const [name, flag] =
    Object.entries(flags).find(([key, { char }]) => previous === `--${key}` || previous === `-${char}`) ?? [];
  if (flag?.type === 'option') {
    if (name === 'context' || name === 'on')
      return offer([...loadKubeconfig(undefined, process.env).context.keys()], typed);
    return flag.options ? offer(flag.options, typed) : [FILES];
  }
  if (word.startsWith('-')) {
    const own = Object.entries(flags).map(([key, { summary }]) => `--${key}\t${summary ?? ''}`);
    const helms = command?.prototype instanceof HelmCommand ? [...HELM_FLAGS.keys()] : [];
    return offer([...own, ...helms.filter((key) => !(key in flags)).map((key) => `--${key}`)]);
  }
  return first === undefined
    ? offer(Object.entries(commands).map(([key, { summary }]) => `${key}\t${summary}`))
    : [FILES];
}

export function printCompletions(argv: string[], commands: Commands): ExitCode {
  terminal.document(completions(argv, commands).join('\n'));
  return Exit.done;
}
