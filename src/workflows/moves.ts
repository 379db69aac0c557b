import { listingIn, readRelease, type StoredRelease } from '../helm/storage.js';
import { qualifiedName } from '../kube/discovery.js';
import { Failure } from '../model/errors.js';
import { nameOf } from '../model/kubernetes.js';
import { describeRelease, RESOURCE_POLICY } from '../model/marks.js';
import type { Release } from '../model/report.js';
import type { Decision } from '../ownership/classify.js';
import { memoized } from '../system/async.js';
import type { Observed } from './observe.js';
import type { Session } from './session.js';

export interface MoveDecision extends Decision {
  /** The release whose uninstall would still delete the object. */
  heldBy?: { release: Release; stored: StoredRelease } | undefined;
}

/** Checks a decision that involves another release against what Helm has stored of that release. */
export function moveChecker(session: Session, fromRelease: Release | undefined) {
  const storedAs = memoized((key) => readRelease(session.client, JSON.parse(key), true));

  return async (object: Observed, decision: Decision): Promise<MoveDecision> => {
    const marked = decision.owners?.release;
    if (!marked) return decision;
    const gone = (release: Release) => `${describeRelease(release)} no longer exists`;

    if (decision.state === 'conflict' || !fromRelease) {
      if (!marked.name || !marked.namespace) return decision;
      const release = { name: marked.name, namespace: marked.namespace };
      // The refusal stands either way, so a record that we cannot read only costs the hint.
      const stored = await storedAs(JSON.stringify(release)).catch((error: unknown) => {
        if (error instanceof Failure && !session.interrupt.stopping.aborted) return 'unknown';
        throw error;
      });
      return stored ? decision : { ...decision, reason: `${decision.reason}; ${gone(release)}` };
    }

    const stored = await storedAs(JSON.stringify(fromRelease));
    if (!stored) return { ...decision, reason: `${decision.reason}; ${gone(fromRelease)}` };
    const listing = listingIn(stored, object);
    if (listing === 'deletable') {
      const reason = `is still in the stored manifest of ${describeRelease(fromRelease)}, whose uninstall would delete it`;
      return { state: 'conflict', reason, warnings: [], heldBy: { release: fromRelease, stored } };
    }
    const takesBack = `take it out of the chart of ${describeRelease(fromRelease)}, or that release's next upgrade takes it back`;
    return listing === 'kept' ? { ...decision, warnings: [...decision.warnings, takesBack] } : decision;
  };
}

/** Both ways to make a move safe. Helm's uninstall reads only the stored manifest, so no live mark is enough. */
export function moveSteps(
  session: Session,
  objects: Observed[],
  { release, stored }: NonNullable<MoveDecision['heldBy']>,
): string {
  const keep = objects.map((object) => {
    const type = qualifiedName(object.resource);
    const scope = object.namespace ? ['-n', object.namespace] : [];
    return session.suggest(
      'kubectl',
      'annotate',
      '--overwrite',
      `${type}/${object.name}`,
      `${RESOURCE_POLICY}=keep`,
      ...scope,
    );
  });
  const records = [stored.driver, '-n', release.namespace, '-l', `owner=helm,name=${release.name}`];
  const subject = objects.length === 1 && objects[0] ? nameOf(objects[0]) : 'these objects';
  return [
    `To move ${subject} and keep release "${release.name}":`,
    '  1. Keep its next upgrade from deleting what moves:',
    ...keep.map((command) => `       ${command}`),
    '  2. Take what moves out of its chart, then upgrade it with its usual values:',
    `       ${session.suggest('helm', 'upgrade', release.name, 'CHART', '-n', release.namespace)}`,
    '  3. Run this command again.',
    '',
    `To rename release "${release.name}", make Helm forget it. Do not uninstall it.`,
    '  1. Save its history (which holds its Secrets), then delete that; its objects stay as they are:',
    `       ${session.suggest('kubectl', 'get', ...records, '-o', 'yaml')} > ${release.name}-history.yaml`,
    `       ${session.suggest('kubectl', 'delete', ...records)}`,
    '  2. Run this command again.',
  ].join('\n');
}
