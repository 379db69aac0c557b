import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../system/scratch.js';
import { HelmArguments } from './arguments.js';
import { type Flag, flag, flagWords } from './pflag.js';
import type { Helm } from './program.js';
import { renderError } from './render-error.js';

/** The flags that tell Helm where a chart is, and how to trust it. */
export const LOCATING_FLAGS =
  /^(?:version|repo|devel|username|password|ca-file|cert-file|key-file|keyring|verify|insecure-skip-tls-verify|pass-credentials|plain-http|registry-config|repository-c\w+)$/;

const REPOSITORY_FLAGS = /^(?:username|password|ca-file|cert-file|key-file|insecure-skip-tls-verify|pass-credentials)$/;

/** Fetches the CHART of `args`, and gives the archive. */
export async function pullChart(helm: Helm, args: HelmArguments): Promise<string> {
  const [chart = '', repo] = [args.positionals[2], args.value('repo')];
  const named = (names: RegExp) => args.flags.filter(({ name }) => names.test(name));
  if (!repo || !args.value('username') || !args.value('password'))
    return archiveOf(helm, args, ['pull', chart], named(LOCATING_FLAGS));

  // `helm pull --repo` sends the password to any host that the index names. With an added repository it follows install's rule.
  const folder = scratchFolder(helm.context);
  const own = [flag('repository-config', join(folder, 'repositories.yaml')), flag('repository-cache', folder)];
  await run(helm, args, ['repo', 'add', ...flagWords([...named(REPOSITORY_FLAGS), ...own]), '--', 'repo', repo]);
  const rest = named(LOCATING_FLAGS).filter(({ name }) => name !== 'repo' && !REPOSITORY_FLAGS.test(name));
  return archiveOf(helm, args, ['pull', `repo/${chart}`], [...rest, ...own]);
}

/** Packs the folder that is the CHART of `args`, and gives the archive. */
export function packChart(helm: Helm, args: HelmArguments): Promise<string> {
  const flags = args.flags.filter(({ name }) => name === 'dependency-update');
  return archiveOf(helm, args, ['package', args.positionals[2] ?? ''], flags);
}

async function archiveOf(helm: Helm, args: HelmArguments, operands: string[], flags: Flag[]): Promise<string> {
  const folder = scratchFolder(helm.context);
  await run(helm, args, new HelmArguments(operands, [...flags, flag('destination', folder)]).toArgv());
  return join(folder, readdirSync(folder).find((name) => !name.endsWith('.prov')) ?? '');
}

async function run(helm: Helm, args: HelmArguments, argv: string[]): Promise<void> {
  const { code, stderr } = await helm.run(argv, { signal: helm.context.interrupt.stopping });
  if (code !== 0) throw renderError(stderr, [args.value('password')]);
}
