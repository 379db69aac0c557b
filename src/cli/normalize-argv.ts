import type { Interfaces } from '@oclif/core';
import { type Flag, type FlagTable, isTrue, parseFlags } from '../helm/pflag.js';
import { parseTypeName } from '../objects/type-name.js';
import { UsageError } from '../util/errors.js';
import { commandLine } from '../util/text.js';
import { unknownFlag, withHint } from './suggest.js';

/** An unset variable in a script must not quietly aim the run at the default cluster, or at every object. */
const NEVER_EMPTY =
  /^(?:(?:kube-)?context|kubeconfig|server|kube-apiserver|filename|since|to|on|to-namespace|exact|selector|plan)$/;
/** These flags take a value only after "=". Without one, oclif gets `STANDS_ALONE` as their value. */
const OPTIONAL_VALUES = ['exact'];
const STANDS_ALONE = '*';

export function flagTable(definitions: Interfaces.FlagInput): FlagTable {
  return (spelling, isLetter) => {
    const [name, flag] =
      Object.entries(definitions).find(([key, { char, aliases = [] }]) =>
        isLetter ? char === spelling : [key, ...aliases].includes(spelling),
      ) ?? [];
    return name === undefined
      ? undefined
      : { name, takesValue: flag?.type === 'option' && !OPTIONAL_VALUES.includes(name) };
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
  for (const { name, value = OPTIONAL_VALUES.includes(name) ? STANDS_ALONE : undefined } of flags) {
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

/** In `--exact deploy/web`, the second word is read as an operand. */
export function withValueHint(error: UsageError, argv: string[]): UsageError {
  const at = argv.findIndex(
    (word, index) => OPTIONAL_VALUES.includes(word.slice(2)) && parseTypeName(argv[index + 1] ?? ''),
  );
  return at === -1
    ? error
    : withHint(error, `${argv[at]} takes a value only after "=":\n  ${commandLine([`${argv[at]}=${argv[at + 1]}`])}`);
}
