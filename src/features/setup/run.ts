import { existsSync, mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { POST_RENDERER } from '../../helm/caller.js';
import { helm4AbortDocument, installedPlugins, type Plugin, postRendererPlugin } from '../../helm/plugins.js';
import type { Helm } from '../../helm/program.js';
import { type Result, resultOf } from '../../report/build.js';
import type { RunContext } from '../../system/context.js';
import { causeOf, onPath } from '../../system/files.js';
import { Failure } from '../../util/errors.js';
import { warning } from '../../util/findings.js';
import type { SetupReport } from './schema.js';
import { isOwnFolder, sharingHelm3, sharingRefusal, sharingWarning } from './sharing.js';

const LAUNCHER = 'launch.sh';

/** `target` is a link, so no path is ever written into this script. `exec` keeps Helm as our parent. */
const LAUNCHER_SCRIPT = `# Written by \`kubectl adopt setup\`.
if [ -x "$HELM_PLUGIN_DIR/target" ]; then exec "$HELM_PLUGIN_DIR/target" post-render "$@"; fi
if command -v kubectl-adopt >/dev/null 2>&1; then exec kubectl-adopt post-render "$@"; fi
printf '%s' '${helm4AbortDocument('Error: kubectl-adopt has moved or was uninstalled. Install it, and run `kubectl adopt setup` again.')}'
`;

export function setupResult(
  message: string,
  { registered = 0, removed = 0 } = {},
  sharing?: string,
): Result<SetupReport> {
  return resultOf(
    { schemaVersion: 1, cluster: null, summary: { registered, removed }, message },
    { findings: [sharing && warning('open-step', sharing)] },
  );
}

/** Registers the post-renderer with Helm 4. */
export async function setup(helm: Helm): Promise<Result<SetupReport>> {
  const { context } = helm;
  const { major } = await helm.version();
  const folders = await helm.pluginFolders();
  if (major < 4) {
    const registered = installedPlugins(folders).find(isOurs);
    const name = onPath(POST_RENDERER, context.env).length > 0 ? POST_RENDERER : stablePath(context);
    const message = `Helm ${major} needs no set-up, so nothing was changed. Use: --post-renderer ${name}`;
    return setupResult(message, {}, registered && sharingWarning(registered.folder, folders, context));
  }
  const [first = ''] = folders.split(delimiter);
  // Not our plain name: Helm gives that folder to `helm adopt` when it installs it from a clone.
  const target = resolve(first, `${POST_RENDERER}-post-renderer`);
  const existing = installedPlugins(folders).filter(({ manifest }) => manifest.name === POST_RENDERER);
  const foreign = existing.find((plugin) => !isOurs(plugin))?.folder;
  if (foreign)
    throw new Failure(`${foreign} holds another plugin named ${POST_RENDERER}`, 'Uninstall it, then run setup again.');
  const helm3 = existing.length === 0 ? await sharingHelm3(first, context) : undefined;
  if (helm3) throw sharingRefusal(helm3, first, folders, context);

  try {
    for (const plugin of existing) if (resolve(plugin.folder) !== target) rmSync(plugin.folder, { recursive: true });
    register(target, context);
  } catch (error) {
    throw new Failure(
      `cannot write ${target}: ${causeOf(error)}`,
      'Set HELM_PLUGINS to a folder that you can write to.',
    );
  }
  const warning = isOwnFolder(first) ? undefined : sharingWarning(target, folders, context);
  return setupResult(
    `Registered the post-renderer in ${target}. Use: --post-renderer ${POST_RENDERER}`,
    { registered: 1 },
    warning,
  );
}

export async function removeSetup(helm: Helm): Promise<Result<SetupReport>> {
  const ours = installedPlugins(await helm.pluginFolders()).filter(isOurs);
  for (const { folder } of ours) rmSync(folder, { recursive: true });
  const message = ours.map(({ folder }) => `Removed ${folder}.`).join('\n') || 'The post-renderer is not registered.';
  return setupResult(message, { removed: ours.length });
}

function isOurs({ folder, manifest }: Plugin): boolean {
  return manifest.name === POST_RENDERER && existsSync(join(folder, LAUNCHER));
}

function register(folder: string, context: RunContext): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, LAUNCHER), LAUNCHER_SCRIPT);
  const [command, ...script] = context.self();
  if (process.platform !== 'win32') {
    rmSync(join(folder, 'target'), { force: true });
    symlinkSync(resolve(stablePath(context)), join(folder, 'target'));
  }
  const commands = [{ command: '/bin/sh', args: [`$HELM_PLUGIN_DIR/${LAUNCHER}`] }];
  const onWindows = [{ command: script.length > 0 ? 'node' : command, args: [...script, 'post-render'] }];
  writeFileSync(
    join(folder, 'plugin.yaml'),
    postRendererPlugin(POST_RENDERER, ...(process.platform === 'win32' ? onWindows : commands)),
  );
}

/** krew and npm keep each version in a folder of its own and move a link, so prefer a link that leads to us. */
function stablePath({ env, ...context }: RunContext): string {
  const self = context.self().at(-1) ?? '';
  const inHelmPlugin = env.HELM_PLUGIN_NAME === 'adopt' ? [join(env.HELM_PLUGIN_DIR ?? '', 'bin', POST_RENDERER)] : [];
  return (
    [...inHelmPlugin, ...onPath(POST_RENDERER, env)].find(
      (path) => existsSync(path) && realpathSync(path) === realpathSync(self),
    ) ?? self
  );
}
