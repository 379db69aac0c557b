import { runProgram } from '../system/process.js';
import type { HelmArguments } from './arguments.js';
import { HELM_FLAGS } from './flags.js';
import type { FlagTable } from './pflag.js';

/** The flags that this Helm's help lists for the command, and that our table lacks. */
export async function newerFlags(
  program: string,
  { positionals }: HelmArguments,
  env: NodeJS.ProcessEnv,
): Promise<FlagTable> {
  // A flag that we misread may have left its value before the command.
  const command = positionals.find((word) => /^(?:install|upgrade|rollback|template)$/.test(word)) ?? 'upgrade';
  const help = await runProgram(program, [command, '--help'], {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  }).then(
    ({ stdout }) => stdout.toString(),
    // Without a Helm to ask, the flag stays unknown.
    () => '',
  );
  const listed = [...help.matchAll(/^ +(?:-(\w), )?--([\w-]+)( \S+)? {2}/gm)];
  return (spelling, isLetter) => {
    const [, , name, type] = listed.find((line) => line[isLetter ? 1 : 2] === spelling) ?? [];
    // A flag whose value is optional takes it only after "=".
    return name === undefined || HELM_FLAGS.has(name)
      ? undefined
      : { name, takesValue: type !== undefined && !type.includes('[=') };
  };
}
