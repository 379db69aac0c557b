/** A post-renderer must be a plugin in Helm 4's format, and Helm 3 loads no plugin from a folder that holds one. */

import { readdirSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { installedPlugins } from '../../helm/plugins.js';
import { Helm, usingHelm } from '../../helm/program.js';
import type { RunContext } from '../../system/context.js';
import { isFolder } from '../../system/files.js';
import { unique } from '../../util/collections.js';
import { Refusal } from '../../util/errors.js';
import { shellQuoted } from '../../util/text.js';

/** Ends the name of the data folder that we suggest for Helm 4 alone. */
const OWN_HOME = '-helm4';
const HELM_PROGRAM = /^helm(?:[-_.@]?v?3[\d.]*)?(?:\.exe)?$/;

export const isOwnFolder = (folder: string) => folder.endsWith(join(OWN_HOME, 'plugins'));

/** The path of a Helm 3 on PATH that the post-renderer in this folder would rob of its plugins. */
export async function sharingHelm3(folder: string, context: RunContext): Promise<string | undefined> {
  const { env } = context;
  const plugins = installedPlugins(folder);
  // A folder that a variable names may be for Helm 4 alone. While it is empty, nothing tells, and nothing is lost.
  const mayBeOwn = plugins.length === 0 && Boolean(env.HELM_PLUGINS || env.HELM_DATA_HOME);
  if (isOwnFolder(folder) || mayBeOwn || plugins.some(({ manifest }) => manifest.apiVersion)) return undefined;
  for (const program of helmsOnPath(env)) {
    const helm = new Helm(usingHelm(program, context));
    if ((await output(helm, 'version', '--short')).startsWith('v3.')) {
      // It is asked, since it may be a script that sets a folder of its own.
      const folders = (await output(helm, 'env', 'HELM_PLUGINS')).split(delimiter);
      if (folders.some((own) => resolve(own) === resolve(folder))) return program;
    }
  }
  return undefined;
}

function helmsOnPath({ PATH = '' }: NodeJS.ProcessEnv): string[] {
  const namesIn = (folder: string) => {
    try {
      return readdirSync(folder).filter((name) => HELM_PROGRAM.test(name));
    } catch {
      return [];
    }
  };
  return unique(PATH.split(delimiter)).flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
}

async function output(helm: Helm, ...args: string[]): Promise<string> {
  return (await helm.run(args).catch(() => undefined))?.stdout.toString().trim() ?? '';
}

export function sharingRefusal(helm3: string, folder: string, folders: string, { program }: RunContext): Refusal {
  return new Refusal(
    `${helm3} is a Helm 3 that shares ${folder}, and it would load no plugins with the post-renderer there. Nothing was changed.`,
    [
      'Give Helm 4 a copy of that folder, and keep the variables set for Helm 4 only:',
      ...ownFolder(resolve(folder), folders),
      `  ${program} setup`,
      `Or use \`${program} upgrade\`, which needs no set-up on either.`,
    ].join('\n'),
  );
}

export function sharingWarning(registered: string, folders: string, { program }: RunContext): string {
  const shared = dirname(resolve(registered));
  return [
    `a Helm 3 that shares ${shared} loads no plugins at all while the post-renderer is there.`,
    'If you use both, give Helm 4 a copy of that folder, and keep the variables set for Helm 4 only:',
    ...ownFolder(shared, folders),
    `  rm -r ${shellQuoted(registered)}`,
    `Or run \`${program} setup --remove\`: \`${program} upgrade\` needs no set-up on either.`,
  ].join('\n');
}

/**
 * The remedy is a copy, not a second entry in HELM_PLUGINS: Helm 4 cannot update, uninstall or download through a
 * plugin when that is a list. It installs some plugins under HELM_DATA_HOME whatever HELM_PLUGINS says, so both move.
 */
function ownFolder(shared: string, folders: string): string[] {
  const home = shared + OWN_HOME;
  const own = join(home, 'plugins');
  const list = folders.split(delimiter).map((folder) => (resolve(folder) === shared ? own : folder));
  const copy = isFolder(shared) ? ` && cp -RPf ${shellQuoted(`${shared}/.`)} ${shellQuoted(own)}` : '';
  return [
    `  mkdir -p ${shellQuoted(own)}${copy}`,
    `  export HELM_DATA_HOME=${shellQuoted(home)} HELM_PLUGINS=${shellQuoted(list.join(delimiter))}`,
  ];
}
