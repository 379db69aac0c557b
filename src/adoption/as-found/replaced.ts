/** A run may be killed between its replacement and Helm. Only the revision "as found" then still has the old object. */

import type { TargetRelease } from '../../cluster/cluster.js';
import { differences } from '../../compare/compare.js';
import { contentOf } from '../../compare/normalise.js';
import { readObject } from '../../kube/objects.js';
import type { Present } from '../../manifests/observed.js';
import { asText, dig } from '../../model/json.js';
import { formerUids } from '../../model/marks.js';
import { foundDetails } from '../../releases/as-found.js';
import { withUnlisted } from './listing.js';

export async function isLeftReplaced({ cluster, records }: TargetRelease, object: Present): Promise<boolean> {
  const latest = (await records()).history?.latest;
  if (!latest?.found.length || asText(dig(latest.body, 'info', 'description'))?.startsWith('Rollback to')) return false;
  const [details] = latest
    .copiesOf(object)
    .filter(({ asFound }) => asFound)
    .map(foundDetails);
  if (!details || !formerUids(object.live.metadata).includes(details.uid)) return false;
  // A replacement that was reverted has a new uid too.
  const live = await readObject(cluster.client, object, 'whole');
  const content = live && contentOf(object, live);
  return differences(withUnlisted(object, details.whole ?? {}, content), content).length > 0;
}
