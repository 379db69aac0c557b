import type { Interfaces } from '@oclif/core';
import { type Flag, type FlagTable, isTrue, parseFlags } from '../helm/pflag.js';
import { UsageError } from '../model/errors.js';
import { unknownFlag } from './suggest.js';

/** An unset variable in a script must not quietly aim the run at the default cluster, or at every object. */
const NEVER_EMPTY =
  /^(?:(?:kube-)?context|kubeconfig|server|kube-apiserver|filename|since|to|on|to-namespace|exact|selector)$/;
/** These may stand alone, which means this value. */
const BARE_VALUES: Record<string, string> = { exact: '*' };

export function flagTable(definitions: Interfaces.FlagInput): FlagTable {
  return (spelling, isLetter) => {
    const [name, flag] =
      Object.entries(definitions).find(([key, { char, aliases = [] }]) =>
        isLetter ? char === spelling : [key, ...aliases].includes(spelling),
      ) ?? [];
    return name === undefined
      ? undefined
      : { name, takesValue: flag?.type === 'option' && !Object.hasOwn(BARE_VALUES, name) };
  };
}

export function rejectEmpty(flags: Flag[]): void {
  const empty = flags.find(({ name, value }) => value === '' && NEVER_EMPTY.test(name));
  if (empty) throw new UsageError(`--${empty.name} is empty`, 'Give it a value, or leave it out.');
}

/**
 * Rewrites a command line from the conventions of kubectl and Helm into what oclif reads: `--switch=false`,
 * `--dry-run=server`, `-nshop`, and a repeated flag whose last value wins.
 */
export function normalizeArgv(argv: string[], definitions: Interfaces.FlagInput, command: string): string[] {
  const { positionals, flags, unknown } = parseFlags(argv, flagTable(definitions));
  if (unknown[0] !== undefined) throw unknownFlag(unknown[0], Object.keys(definitions), command);
  rejectEmpty(flags);
  const words = new Map<string, string[]>();
  for (const { name, value = BARE_VALUES[name] } of flags) {
    const definition = definitions[name];
    if (definition?.type !== 'option') words.set(name, value === undefined || isOn(name, value) ? [`--${name}`] : []);
    else if (value) words.set(name, [...(definition.multiple ? (words.get(name) ?? []) : []), `--${name}=${value}`]);
  }
  return [...[...words.values()].flat(), '--', ...positionals];
}

function isOn(name: string, value: string): boolean {
  const modes = name === 'dry-run';
  if (isTrue(value) || (modes && /^(?:client|server)$/.test(value))) return true;
  if (/^(?:0|f|false)$/i.test(value) || (modes && value === 'none')) return false;
  throw new UsageError(
    `--${name} cannot be ${JSON.stringify(value)}`,
    modes ? 'Use client, server or none.' : 'Use true or false.',
  );
}
