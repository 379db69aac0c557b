import { UsageError } from '../model/errors.js';
import { nearest } from '../model/nearest.js';
import { invokedAs } from './self.js';

/** Any word may be a release name, so a mistyped command shows only when the run as `apply` makes no sense. */
export function withCommandHint(error: UsageError, first: string, commands: string[]): UsageError {
  const command = nearest(first, commands);
  if (!command) return error;
  const hint =
    command === first
      ? `For the command, see \`${invokedAs()} ${command} --help\`.`
      : `Did you mean \`${invokedAs()} ${command}\`?`;
  return withHint(error, `"${first}" was read as a release name. ${hint}`);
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
