import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { forYaml } from '../../objects/manifests/edit.js';
import { writeAtomically } from '../../system/files.js';
import type { Backup } from '../plan.js';
import type { Writer } from './writer.js';

/** Only the user may read the file, since it may hold a release's values and Secrets. It is JSON, which every YAML reader resolves alike. */
export async function saveBackup({ cluster }: Writer, { file, objects, notice }: Backup): Promise<void> {
  const list = { apiVersion: 'v1', kind: 'List', items: objects.map(({ content }) => content) };
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeAtomically(file, `${forYaml(JSON.stringify(list, undefined, 2))}\n`, 0o600);
  cluster.context.inform?.(notice);
}
