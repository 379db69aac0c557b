import type { HelmArguments } from '../helm/arguments.js';
import { POST_RENDERER } from '../helm/caller.js';
import type { Plan } from '../model/report.js';
import { invokedAs } from '../system/self.js';
import { type AdoptFlags, adopt } from './adopt.js';
import { applierFor } from './apply-method.js';
import type { Outcome, Session } from './session.js';
import type { Source } from './source.js';

/** The bare command. It reaches only the live half of the guard, and says so. */
export async function apply(
  session: Session,
  source: Source,
  helmFlags: HelmArguments,
  flags: AdoptFlags & { 'dry-run': boolean },
): Promise<Outcome<Plan>> {
  const { steps, ...outcome } = await adopt(session, source, {
    ...flags,
    dryRun: flags['dry-run'],
    applier: applierFor(session, helmFlags),
  });
  const exposed = steps.some(({ state, rendered }) => state === 'adopted' && !rendered.keep);
  if (outcome.failure || flags['no-guard'] || !exposed) return outcome;

  const { name, namespace } = session.release;
  const upgrade = [
    'upgrade',
    '--install',
    name,
    ...(source.origin === 'chart' ? source.words : ['CHART']),
    '-n',
    namespace,
  ];
  const advice = [
    'The guard is on the live objects only: a failed atomic install, or an uninstall, would still delete them.',
    'Deploy with your usual values and the post-renderer (on Helm 4, after `kubectl adopt setup`) to cover that:',
    `  ${session.suggest('helm', ...upgrade, '--post-renderer', POST_RENDERER)}`,
    'or, with no set-up:',
    `  ${session.suggest(...invokedAs().split(' '), ...upgrade)}`,
  ];
  return { ...outcome, advice: advice.join('\n') };
}
