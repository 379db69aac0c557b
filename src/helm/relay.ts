import { EventEmitter, once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { readBounded } from '../system/files.js';
import type { Finished } from '../system/process.js';
import { scratchFolder } from '../system/scratch.js';
import { Failure } from '../util/errors.js';
import type { HelmArguments } from './arguments.js';
import { installedPlugins, neverBlank, postRendererPlugin, RELAY_COMMAND } from './plugins.js';
import type { Helm, HelmOptions } from './program.js';

const PLUGIN = 'kubectl-adopt-relay';

/** Asks Helm what `runHelmThrough` will need, so that this can overlap with other work. */
export async function prepareRelay(helm: Helm): Promise<void> {
  // Only Helm 4 needs the folders, but asking after the version is known would take twice as long.
  helm.pluginFolders().catch(() => {});
  if ((await helm.version()).major >= 4) await helm.pluginFolders();
}

/**
 * Runs Helm with `transform` as its post-renderer. The work happens in this process, with our connection and our
 * stderr, and the manifests never touch the disk. When `transform` throws, Helm stops and that error is thrown here.
 */
export async function runHelmThrough(
  helm: Helm,
  args: HelmArguments,
  transform: (manifests: Buffer) => Promise<Buffer | string>,
  options: HelmOptions,
): Promise<Finished> {
  const folder = scratchFolder(helm.context);
  const socket = join(process.platform === 'win32' ? '\\\\.\\pipe' : '', folder, 'relay');
  const failures: unknown[] = [];
  const server = createServer({ requestTimeout: 0 }, async (request, response) => {
    try {
      response.end(neverBlank(await transform(await readBounded(request, 'the render'))));
    } catch (error) {
      failures.push(error);
      response.writeHead(500).end();
    }
  });
  await once(server.listen(socket), 'listening');
  try {
    const [program, ...script] = helm.context.self();
    const env = { ...options.env };
    const asPlugin = (await helm.version()).major >= 4;
    if (asPlugin) {
      // A private folder needs no `setup`, and a Helm 3 that shares the user's folder never sees it.
      mkdirSync(join(folder, PLUGIN));
      writeFileSync(
        join(folder, PLUGIN, 'plugin.yaml'),
        postRendererPlugin(PLUGIN, { command: '$KUBECTL_ADOPT_PROGRAM' }),
      );
      env.KUBECTL_ADOPT_PROGRAM = program;
      // Links to the user's plugins, because with a list in HELM_PLUGINS Helm 4 finds no downloader plugin.
      for (const [index, plugin] of installedPlugins(await helm.pluginFolders()).entries()) {
        symlinkSync(resolve(plugin.folder), join(folder, `plugin-${index}`), 'junction');
      }
      env.HELM_PLUGINS = folder;
    }
    const relayed = args.add(
      { name: 'post-renderer', value: asPlugin ? PLUGIN : program },
      ...[...script, RELAY_COMMAND, socket].map((value) => ({ name: 'post-renderer-args', value })),
    );
    const finished = await helm.runOnCluster(relayed.toArgv(), { ...options, env });
    if (failures.length > 0) throw failures[0];
    return finished;
  } finally {
    server.close();
  }
}

/** A Helm that waits at its post-renderer until it is told to go on. */
export interface PausedHelm {
  /** What Helm rendered. Undefined when it ended before that. */
  render: Promise<Buffer | undefined>;
  /** Lets Helm go on with these manifests. */
  resume(manifests: Buffer | string): Promise<Finished>;
  /** Makes the post-renderer fail, unless Helm has gone on, and waits for Helm to end. */
  end(): Promise<Finished | undefined>;
}

export function startHelm(helm: Helm, args: HelmArguments, options: HelmOptions): PausedHelm {
  const relay = new EventEmitter();
  const answer = once(relay, 'answer');
  const rendered = once(relay, 'render').then(([manifests]) => manifests as Buffer);
  const pause = async (manifests: Buffer) => {
    if (!relay.emit('render', manifests))
      throw new Failure('Helm called its post-renderer twice', 'Report this with `helm version`.');
    const [checked] = await answer;
    if (checked === undefined) throw new Failure('Helm was stopped at its post-renderer');
    return checked;
  };
  const finished = runHelmThrough(helm, args, pause, options);
  const answerWith = (manifests?: Buffer | string) => {
    relay.emit('answer', manifests);
    return finished;
  };
  const render = Promise.race([rendered, finished.then(() => undefined)]);
  // A caller that is refused meanwhile never asks for the render.
  render.catch(() => {});
  return {
    render,
    resume: answerWith,
    end: () => answerWith().catch(() => undefined),
  };
}
