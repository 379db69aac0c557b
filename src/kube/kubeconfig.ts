import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { decode } from '../objects/manifests/decode.js';
import { parseYaml } from '../objects/manifests/parse.js';
import { causeOf } from '../system/files.js';
import { unique } from '../util/collections.js';
import { codeOf, UsageError } from '../util/errors.js';
import { asList, asMap, asText, dig, isMap, type JsonMap, tryParseJson } from '../util/json.js';

/**
 * Kubeconfig files merged by kubectl's rules: the first file to set a name or `current-context` wins, and files of
 * KUBECONFIG that do not exist are passed over. The client library lets the last one win, which is another cluster.
 */
export interface Kubeconfig {
  files: string[];
  currentContext: string | undefined;
  cluster: Map<string, JsonMap>;
  user: Map<string, JsonMap>;
  context: Map<string, JsonMap>;
}

const FILE_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

export function loadKubeconfig(explicit: string | undefined, env: NodeJS.ProcessEnv): Kubeconfig {
  const listed = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const files = explicit ? [explicit] : unique(listed.filter(Boolean));
  return merge(files, (file) => readConfig(file, Boolean(explicit)));
}

/** A kubeconfig that a caller of the library handed over as JSON. Its paths start from the working folder. */
export function parseKubeconfig(json: string): Kubeconfig {
  return merge(['the kubeConfig option'], () => asMap(tryParseJson(json)));
}

function merge(files: string[], read: (file: string) => JsonMap): Kubeconfig {
  const merged: Kubeconfig = {
    files,
    currentContext: undefined,
    cluster: new Map(),
    user: new Map(),
    context: new Map(),
  };
  for (const file of files) {
    const config = read(file);
    merged.currentContext ??= scalarText(config['current-context']);
    for (const section of ['cluster', 'user', 'context'] as const) {
      for (const entry of asList(config[`${section}s`])) {
        const name = scalarText(dig(entry, 'name')) ?? '';
        if (!merged[section].has(name)) merged[section].set(name, withAbsolutePaths(asMap(dig(entry, section)), file));
      }
    }
  }
  return merged;
}

/** Go reads an unquoted number into a string field as its digits. */
export function scalarText(value: unknown): string | undefined {
  return ['number', 'bigint', 'boolean'].includes(typeof value) ? String(value) : asText(value);
}

function readConfig(file: string, required: boolean): JsonMap {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    if (codeOf(error) === 'ENOENT' && !required) return {};
    throw new UsageError(`cannot read the kubeconfig ${file}: ${causeOf(error)}`, 'Check --kubeconfig and KUBECONFIG.');
  }
  let where = '';
  try {
    const config = parseYaml(decode(bytes, file)) ?? {};
    if (isMap(config)) return config;
  } catch (error) {
    const line = dig(error, 'mark', 'line');
    if (typeof line === 'number') where = ` (line ${line + 1})`;
  }
  throw new UsageError(`${file} is not a valid kubeconfig${where}`, 'Fix it, and check it with `kubectl config view`.');
}

function withAbsolutePaths(entry: JsonMap, file: string): JsonMap {
  const absolute = { ...entry };
  for (const field of FILE_FIELDS) {
    const path = asText(entry[field]);
    if (path) absolute[field] = resolve(dirname(file), path);
  }
  const command = asText(dig(entry, 'exec', 'command'));
  if (command && /[/\\]/.test(command))
    absolute.exec = { ...asMap(entry.exec), command: resolve(dirname(file), command) };
  return absolute;
}
