import { type HelmArguments, parseHelmArguments } from '../helm/arguments.js';
import { HELM_FLAGS } from '../helm/flags.js';
import type { AdoptCommand } from './base.js';
import { flagTable } from './normalize-argv.js';

/** By name, in the order of `--help`. */
export type Commands = Record<string, typeof AdoptCommand>;

export type Route =
  { to: 'help'; command: string | undefined } | { to: 'command'; command: string; argv: string[]; implied: boolean };

/** A command line as far as it can be read before its command is known. */
export function readLoosely(argv: string[], commands: Commands): HelmArguments {
  const tables = Object.values(commands).map(({ flags }) => flagTable(flags));
  return parseHelmArguments(argv, (spelling, isLetter) => {
    if (isLetter || HELM_FLAGS.has(spelling)) return undefined;
    return tables.some((table) => table(spelling, false)?.takesValue)
      ? { name: spelling, takesValue: true }
      : undefined;
  });
}

/** A bare RELEASE means `apply`. No operand at all is how Helm calls a post-renderer. */
export function route(argv: string[], commands: Commands, calledByHelm: boolean): Route {
  const args = readLoosely(argv, commands);
  const [first, second] = args.positionals;
  const has = (name: string) => args.all(name).length > 0;
  const command = (word = '') => (Object.hasOwn(commands, word) ? word : undefined);

  if (first === 'help' || argv.length === 0) return { to: 'help', command: command(second) };
  if (has('help')) return { to: 'help', command: command(first) ?? (first === undefined ? undefined : 'apply') };
  if (first !== undefined && command(first)) {
    const at = argv.findIndex(
      (word, index) => word === first && readLoosely(argv.slice(0, index + 1), commands).positionals.length > 0,
    );
    const rest = argv.toSpliced(at, 1);
    // Helm 4's plugin names the command, and --post-renderer-args written for Helm 3 may name it again.
    if (first === 'post-render' && second === first) return route(rest, commands, calledByHelm);
    return { to: 'command', command: first, argv: rest, implied: false };
  }
  const asRenderer = first === undefined && (calledByHelm || has('release') || has('write'));
  return { to: 'command', command: asRenderer ? 'post-render' : 'apply', argv, implied: true };
}
