import { Failure } from '../model/errors.js';
import type { Release } from '../model/report.js';
import { namedRelease, type Policy } from '../ownership/classify.js';
import type { AdoptionStep } from '../plan/adoption.js';
import { type History, listingIn } from '../releases/history.js';
import { memoized } from '../system/async.js';
import type { Cluster } from './cluster.js';

/** What Helm has stored of the other releases that a run meets. */
export class FormerReleases {
  constructor(
    private readonly cluster: Cluster,
    private readonly policy: Policy,
  ) {}

  private readonly read = memoized((key) => this.cluster.storage.read(JSON.parse(key), { foreign: true }));

  historyOf({ name, namespace }: Release): Promise<History | undefined> {
    return this.read(JSON.stringify({ name, namespace }));
  }

  /** Checks a decision that involves another release against that release's history. */
  async check(step: AdoptionStep): Promise<AdoptionStep> {
    const { reason } = step;
    const marked = step.owners?.release;
    if (!marked || (reason.code !== 'other-owner' && reason.code !== 'taken')) return step;

    const named = step.state === 'adoptable' && namedRelease(marked, this.policy);
    if (!named) {
      if (!marked.name || !marked.namespace) return step;
      const release = { name: marked.name, namespace: marked.namespace };
      // The refusal stands either way, so a record that we cannot read only costs the hint.
      const history = await this.historyOf(release).catch((error: unknown) => {
        if (error instanceof Failure && !this.cluster.context.interrupt.stopping.aborted) return 'unknown';
        throw error;
      });
      return history ? step : { ...step, reason: { ...reason, gone: release } };
    }

    const history = await this.historyOf(named);
    if (!history) return { ...step, reason: { ...reason, gone: named } };
    const listing = listingIn(history, step);
    if (listing === 'unlisted') return step;
    if (listing === 'kept') return { ...step, notes: [...step.notes, { code: 'takes-back', release: named }] };
    const held = { code: 'held', release: named, driver: history.driver } as const;
    return { ...step, state: 'conflict', reason: held, notes: [], owners: undefined };
  }
}
