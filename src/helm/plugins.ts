import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { tryParseYaml } from '../objects/manifests/head.js';
import { isFolder } from '../system/files.js';
import { asMap, type JsonMap } from '../util/json.js';
import { VERSION } from '../util/version.js';

/** Our hidden command, which is the post-renderer of a Helm that we started. */
export const RELAY_COMMAND = '__relay';

export interface Plugin {
  folder: string;
  manifest: JsonMap;
}

export interface PlatformCommand {
  os?: string;
  arch?: string;
  command: string;
  args?: string[];
}

/** The plugin.yaml of a Helm 4 post-renderer. */
export function postRendererPlugin(name: string, ...platformCommand: PlatformCommand[]): string {
  const plugin = {
    apiVersion: 'v1',
    type: 'postrenderer/v1',
    name,
    version: VERSION,
    runtime: 'subprocess',
    runtimeConfig: { platformCommand },
  };
  return `${JSON.stringify(plugin, null, 2)}\n`;
}

/** A chart may render nothing, or all of it be skipped, but Helm takes blank output from a post-renderer for a fault. */
export function neverBlank(manifests: Buffer | string = ''): Buffer | string {
  const isBlank = typeof manifests === 'string' ? !/\S/.test(manifests) : manifests.every((byte) => byte <= 0x20);
  return isBlank ? '# The chart renders no objects.\n' : manifests;
}

export function installedPlugins(folders: string): Plugin[] {
  return folders
    .split(delimiter)
    .filter(isFolder)
    .flatMap((parent) => readdirSync(parent).map((name) => join(parent, name)))
    .filter((folder) => existsSync(join(folder, 'plugin.yaml')))
    .map((folder) => ({ folder, manifest: asMap(tryParseYaml(readFileSync(join(folder, 'plugin.yaml'), 'utf8'))) }));
}

/**
 * Helm 4 discards a post-renderer's stderr, even on failure. It does stop at a document that it cannot decode, before
 * it changes anything, and quotes the text in its own error: that reaches a terminal, a pipe and a log file alike.
 */
export function helm4AbortDocument(message: string): string {
  return `kubectl-adopt: !!int ${JSON.stringify(`\n\n${message}\n\n`)}\n`;
}
