import type { Interfaces } from '@oclif/core';
import { isTrue } from '../helm/arguments.js';
import { UsageError } from '../model/errors.js';
import { unknownFlag } from './suggest.js';

/**
 * Rewrites a command line from the conventions of kubectl and Helm into what oclif reads: `--switch=false`,
 * `--dry-run=server`, `-nshop`, and a repeated flag whose last value wins.
 */
export function normalizeArgv(argv: string[], flags: Interfaces.FlagInput, command: string): string[] {
  const spelled = new Map<string, string[]>();
  const operands: string[] = [];
  const rest = [...argv];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const match = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? /^-([^-])=?(.+)?$/s.exec(word);
    if (!match) {
      operands.push(...(word === '--' ? rest.splice(0) : [word]));
      continue;
    }
    const [, given = '', inline] = match;
    const entry = Object.entries(flags).find(([name, { char, aliases }]) =>
      [name, char, ...(aliases ?? [])].includes(given),
    );
    if (!entry) throw unknownFlag(given, Object.keys(flags), command);
    const [name, flag] = entry;
    if (flag.type === 'boolean') {
      if (inline !== undefined && !word.startsWith('--') && !word.includes('=')) rest.unshift(`-${inline}`);
      spelled.set(name, inline === undefined || !word.includes('=') || isOn(name, inline) ? [`--${name}`] : []);
      continue;
    }
    const value = inline ?? rest.shift();
    if (value === undefined) throw new UsageError(`--${name} needs a value`, `Give it as --${name}=VALUE.`);
    // An unset variable in a script must not quietly aim the run at the default cluster.
    if (value === '' && AIMING.includes(name))
      throw new UsageError(`--${name} is empty`, 'Give it a value, or leave it out.');
    if (value !== '') spelled.set(name, [...(flag.multiple ? (spelled.get(name) ?? []) : []), `--${name}=${value}`]);
  }
  return [...[...spelled.values()].flat(), '--', ...operands];
}

const AIMING = ['context', 'kubeconfig', 'server', 'filename', 'since', 'to'];

function isOn(name: string, value: string): boolean {
  const modes = name === 'dry-run';
  if (isTrue(value) || (modes && /^(?:client|server)$/.test(value))) return true;
  if (/^(?:0|f|false)$/i.test(value) || (modes && value === 'none')) return false;
  throw new UsageError(
    `--${name} cannot be ${JSON.stringify(value)}`,
    modes ? 'Use client, server or none.' : 'Use true or false.',
  );
}
