import { statSync } from 'node:fs';
import type { Caller } from '../../helm/caller.js';
import { keepPlainValues, rewrittenText } from '../../helm/charts/plain-values.js';
import { flagsWith } from '../../helm/flags.js';
import { Helm, usingHelm } from '../../helm/program.js';
import type { ConnectionFlags } from '../../kube/connection.js';
import type { RunContext } from '../../system/context.js';
import { warning } from '../../util/findings.js';

const HIDDEN_SECRET = /^# Source: (.*)\n# HIDDEN: The Secret output has been suppressed$/gm;

/** The manifests on stdin, with what the calling Helm did to them undone, or else warned of. */
export async function readRender(caller: Caller, connection: ConnectionFlags, context: RunContext): Promise<Buffer> {
  const manifests = await context.stdin.read();
  if (caller.args.isOn('hide-secret')) {
    const files = [...manifests.toString().matchAll(HIDDEN_SECRET)].map(([, file]) => file);
    if (files.length > 0)
      context.warn(
        warning(
          'unchecked',
          `--hide-secret keeps Secrets from a post-renderer, so those of ${files.join(', ')} are not checked. ` +
            '`kubectl adopt upgrade --dry-run --hide-secret` checks them.',
          { files },
        ),
      );
  }
  // A script between Helm and us may have changed anything, and `helm template` stores nothing.
  if (caller.pid !== process.ppid || caller.args.positionals[0] === 'template') return manifests;

  const helm = new Helm(usingHelm(caller.program, context), connection);
  const args = caller.args.omit(...flagsWith('post-renders', 'connects'));
  const values = canRunAgain(caller) ? {} : undefined;
  return keepPlainValues(helm, { args, values }, (objects) =>
    context.warn(warning('rewritten', rewrittenText(objects), { objects })),
  )(manifests);
}

/** The calling Helm has used up values that came through a pipe, and we pass on no flag that we may have misread. */
export function canRunAgain({ args }: Caller): boolean {
  const sources = [...args.all('values'), ...args.all('set-file')].flatMap((value) => value.split(/[,=]/));
  const isPipe = (path: string) =>
    path === '-' || /^\/(?:dev|proc)\//.test(path) || statSync(path, { throwIfNoEntry: false })?.isFIFO();
  return args.unknown.length === 0 && !sources.some(isPipe);
}
