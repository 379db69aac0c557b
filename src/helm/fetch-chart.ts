import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../system/scratch.js';
import { HelmArguments } from './arguments.js';
import { flag } from './pflag.js';
import type { Helm } from './program.js';
import { renderError } from './render-error.js';

/** The flags that tell Helm where a chart is, and how to trust it. */
export const LOCATING_FLAGS =
  /^(?:version|repo|devel|username|password|ca-file|cert-file|key-file|keyring|verify|insecure-skip-tls-verify|pass-credentials|plain-http|registry-config|repository-c\w+)$/;

/** Runs `helm pull` or `helm package` on the CHART of `args`, with those of its flags that `passed` names. Gives the archive. */
export async function archiveOf(
  helm: Helm,
  verb: 'pull' | 'package',
  args: HelmArguments,
  passed: RegExp,
): Promise<string> {
  const folder = scratchFolder(helm.context);
  const flags = [...args.flags.filter(({ name }) => passed.test(name)), flag('destination', folder)];
  const { code, stderr } = await helm.run(new HelmArguments([verb, args.positionals[2] ?? ''], flags).toArgv(), {
    signal: helm.context.interrupt.stopping,
  });
  if (code !== 0) throw renderError(stderr, [args.value('password')]);
  return join(folder, readdirSync(folder).find((name) => !name.endsWith('.prov')) ?? '');
}
