import { existsSync } from 'node:fs';
import type { HelmArguments } from '../helm/arguments.js';
import { isReleaseName } from '../objects/marks.js';
import { UsageError } from '../util/errors.js';
import { nearest } from '../util/nearest.js';
import { commandLine, withoutPassword } from '../util/text.js';
import { stdinIsPiped } from './context.js';
import { invokedAs } from './self.js';

/** Any word may be a release name, so a mistyped command shows only when the run as `apply` makes no sense. */
export function withCommandHint(error: UsageError, first: string, commands: string[]): UsageError {
  const command = first && nearest(first, commands);
  if (!command) return error;
  return withHint(error, `"${first}" was read as a release name. Did you mean \`${invokedAs()} ${command}\`?`);
}

/** A command's name is always the command. A call such as `scan ./chart` may have meant a release of that name. */
export function withApplyHint(error: UsageError, command: string, args: HelmArguments): UsageError {
  const [chart, extra] = args.positionals;
  const namesObjects =
    chart === undefined
      ? args.all('values').length + args.all('filename').length > 0 || stdinIsPiped()
      : !isReleaseName(chart) || existsSync(chart);
  if (!namesObjects || extra !== undefined) return error;
  const call = commandLine(['apply', command, ...args.positionals.map(withoutPassword)]);
  return withHint(
    error,
    `To adopt into a release named "${command}", write apply out, and add your flags:\n  ${invokedAs()} ${call}`,
  );
}

export function withHint({ message, remedy }: UsageError, hint: string): UsageError {
  return new UsageError(message, [remedy, hint].filter(Boolean).join('\n\n'));
}

export function unknownFlag(name: string, known: string[], command: string): UsageError {
  if (known.includes(name)) return new UsageError(`--${name} needs a value`, `Give it as --${name}=VALUE.`);
  const guess = nearest(name, known);
  return new UsageError(
    `unknown flag ${name.length > 1 ? '--' : '-'}${name}`,
    guess ? `Did you mean --${guess}?` : `See \`${invokedAs()} ${command} --help\`.`,
  );
}
