/** The operations that read a release's history again, to learn whether Helm has written to it since the plan was made. */

import { isBusy, listingIn, revisionsListing } from '../../helm/releases/history.js';
import { someNames } from '../../objects/kubernetes.js';
import { describeRelease, RESOURCE_POLICY, sparedByUpgrade } from '../../objects/marks.js';
import { FormerReleases } from '../../ownership/former-releases.js';
import { Failure } from '../../util/errors.js';
import { rewrite } from '../history.js';
import {
  type AmendHistory,
  type ConfirmHistory,
  type ConfirmNotDeletable,
  type KeepListed,
  writeStage,
} from '../plan.js';
import type { Writer } from './writer.js';

export async function confirmEditedHistory({ cluster }: Writer, expected: ConfirmHistory): Promise<void> {
  const { release, driver, latest, objects, expects } = expected;
  const [now] = await cluster.storage.list(driver, release.namespace, release.name);
  if (!now) return;
  const holds =
    expects === 'unlisted'
      ? revisionsListing(now, objects).length === 0
      : now.latest.number === latest.number && now.latest.status === 'uninstalled';
  if (holds && (!isBusy(now) || now.latest.status === latest.status)) return;
  throw new Failure(
    `Helm wrote to ${describeRelease(release)} while this run was editing its history`,
    'When Helm is done, run the same command again.',
  );
}

export async function confirmNotDeletable(writer: Writer, { release, objects }: ConfirmNotDeletable): Promise<void> {
  const history = await new FormerReleases(writer.cluster).historyOf(release, objects);
  const listed = objects.filter((object) => writer.lastWritten(object) && listingIn(history, object) === 'deletable');
  if (listed.length === 0) return;
  throw new Failure(
    `${describeRelease(release)} was upgraded while this run was writing, and its uninstall would now delete ${someNames(listed)}`,
    `Take them out of its chart, and add --move-from ${release.namespace}/${release.name}.`,
  );
}

export async function keepListed(writer: Writer, { release, objects }: KeepListed): Promise<void> {
  const exposed = objects.flatMap((target) => {
    const metadata = writer.lastWritten(target)?.metadata;
    return metadata && !sparedByUpgrade(metadata) ? [{ target, precondition: { uid: metadata.uid } }] : [];
  });
  if (exposed.length === 0) return;
  const history = await writer.cluster.storage.read(release);
  const listed = exposed.filter(({ target }) => listingIn(history, target) !== 'unlisted');
  const patch = { metadata: { annotations: { [RESOURCE_POLICY]: 'keep' } } };
  await writer.write(
    writeStage(
      'keep',
      listed.map((write) => ({ type: 'patch', ...write, patch })),
    ),
  );
  for (const { target } of listed) writer.execution.affected.push({ by: 'keep-listed', object: target, fields: [] });
}

export async function amendHistory(writer: Writer, { release, manifests }: AmendHistory): Promise<void> {
  const revisions = (await writer.cluster.storage.read(release))?.revisions ?? [];
  const actions = manifests.flatMap(({ number, from, to }) => {
    const revision = revisions.find((one) => one.number === number);
    return revision?.manifest === from ? [rewrite(revision, { manifest: to })] : [];
  });
  await writer.write(writeStage('history', actions));
}
