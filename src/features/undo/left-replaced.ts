/** A run may be killed between its replacement and Helm. Only the revision "as found" then still has the old object. */

import { withUnlisted } from '../../adopt/as-found/listing.js';
import type { TargetRelease } from '../../helm/cluster.js';
import { foundDetails } from '../../helm/releases/as-found.js';
import { readObject } from '../../kube/objects.js';
import { differences } from '../../objects/compare/compare.js';
import { contentOf } from '../../objects/compare/normalise.js';
import type { Present } from '../../objects/manifests/observed.js';
import { formerUids } from '../../objects/marks.js';
import { asText, dig } from '../../util/json.js';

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
