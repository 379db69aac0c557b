import { existsSync, readFileSync } from 'node:fs';
import { extname, resolve } from 'node:path';
import { dump } from 'js-yaml';
import { tryParseYaml } from '../manifests/head.js';
import { asList, dig } from '../model/json.js';
import { portableRecord } from '../releases/codec.js';
import type { Revision } from '../releases/revision.js';
import type { Release } from '../report/schema.js';
import { checkWritable, isFolder, writeAtomically } from '../system/files.js';

/** The path, or the first numbered one that is free: a file that is there may be the only copy of an earlier history. */
export function backupPath(wanted: string): string {
  checkWritable(wanted);
  const path = resolve(wanted);
  const extension = extname(path);
  let free = path;
  for (let number = 2; existsSync(free); number++)
    free = `${path.slice(0, path.length - extension.length)}-${number}${extension}`;
  return free;
}

/** Only the user may read it, since a revision holds the release's values and Secrets. */
export function saveRevisions(path: string, revisions: Revision[]): void {
  const list = { apiVersion: 'v1', kind: 'List', items: revisions.map(portableRecord) };
  writeAtomically(path, dump(list, { lineWidth: -1, noRefs: true }), 0o600);
}

export function isBackupOf(path: string, { name, namespace }: Release): boolean {
  if (!existsSync(path) || isFolder(path)) return false;
  const [record] = asList(dig(tryParseYaml(readFileSync(path, 'utf8')), 'items'));
  return dig(record, 'metadata', 'labels', 'name') === name && dig(record, 'metadata', 'namespace') === namespace;
}
