/** kubectl's policy for credential plugins. A kubeconfig can name any program, and the user may allow only some. */

import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { decode } from '../objects/manifests/decode.js';
import { splitDocuments } from '../objects/manifests/documents.js';
import { parseYaml } from '../objects/manifests/parse.js';
import { causeOf, onPath } from '../system/files.js';
import { Failure, UsageError } from '../util/errors.js';
import type { JsonMap } from '../util/json.js';
import { asList, asMap, asText, dig, toJson } from '../util/json.js';

export function requirePluginAllowed(command: string, env: NodeJS.ProcessEnv): void {
  const file = env.KUBERC || join(homedir(), '.kube', 'kuberc');
  if (file === 'off' || env.KUBECTL_KUBERC === 'false' || (!env.KUBERC && !existsSync(file))) return;
  const { credentialPluginPolicy: policy, credentialPluginAllowlist: entries } = preferencesIn(file);
  if (!policy || policy === 'AllowAll') return;
  const pathOf = (name: string) => (/[/\\]/.test(name) ? resolve(name) : (onPath(name, env)[0] ?? name));
  const allowed = asList(entries).flatMap((entry) => asText(dig(entry, 'command') ?? dig(entry, 'name')) ?? []);
  if (policy === 'Allowlist' && allowed.some((name) => pathOf(name) === pathOf(command))) return;
  throw new Failure(
    `${file} does not allow the credential plugin ${command}: its credentialPluginPolicy is ${toJson(policy)}`,
    'If you trust that program, put it on the credentialPluginAllowlist there, under the policy Allowlist.',
  );
}

/** A file that cannot be read may hold a policy, so no plugin runs then. */
function preferencesIn(file: string): JsonMap {
  try {
    const documents = splitDocuments({ file, text: decode(readFileSync(file), file) });
    return asMap(documents.map(({ text }) => parseYaml(text)).find((one) => dig(one, 'kind') === 'Preference'));
  } catch (error) {
    throw new UsageError(`cannot read ${file}: ${causeOf(error).split('\n')[0]}`, 'Correct it, or set KUBERC=off.');
  }
}
