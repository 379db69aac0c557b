import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { HOOK } from '../../objects/marks.js';
import type { HelmArguments } from '../arguments.js';

/** False where the chart's folder and the values show, without a run of Helm, that no object is a hook. */
export function mayHaveHooks({ positionals: [, , chart = ''], flags }: HelmArguments): boolean {
  const mentionsHook = (path: string): boolean => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory())
      return readdirSync(path).some((name) => name !== '.git' && mentionsHook(join(path, name)));
    return !stats?.isFile() || path.endsWith('.tgz') || readFileSync(path).includes(HOOK);
  };
  return (
    mentionsHook(chart) ||
    flags.some(({ name, value = '' }) =>
      name === 'values' ? value.split(',').some(mentionsHook) : name === 'set-file' || value.includes('hook'),
    )
  );
}
