import { POST_RENDERER } from '../helm/caller.js';
import type { UnguardReport } from '../model/report.js';
import { unguard as unguardChange } from '../ownership/guard.js';
import { type AmendFlags, amend } from './amend.js';
import type { Outcome, Session } from './session.js';
import type { Source } from './source.js';

export async function unguard(session: Session, source: Source, flags: AmendFlags): Promise<Outcome<UnguardReport>> {
  const { report, failure } = await amend<'unguarded' | 'guarded'>(session, source, flags, {
    command: 'unguard',
    states: ['unguarded', 'guarded'],
    event: ['Unguarded', 'Guard removed for'],
    change: async (object, attribution) => {
      // In a stored or piped manifest, a `keep` may well be the one that we put there.
      const chartKeeps = source.origin === 'chart' && object.rendered.keep;
      return unguardChange(object, object.live.metadata, { release: session.release, attribution, chartKeeps });
    },
  });
  const advice = `The stored manifest keeps its guard until the next upgrade, with or without --post-renderer ${POST_RENDERER}.`;
  return { report, failure, advice: report.summary.unguarded ? advice : undefined };
}
