import { historyOf } from '../../src/helm/releases/history.ts';
import { GUARD } from '../../src/ownership/guard.ts';
import { stamp } from '../../src/ownership/stamp.ts';
import { overlay } from '../../src/util/json.ts';
import { asLive, located, RELEASE, revisionOf } from './facts.js';
import { claim, configMap, deployment, helmMarks, mounting, object } from './objects.js';

/** The words in which the rows of a table describe a run. `factsOf` makes facts of them. */

export const changing = (from, to, more) => ({ had: [from].flat(), gets: [to].flat(), ...more });
export const adopting = (from, to, more) => changing(from, to, { adopts: true, ...more });
export const keeping = (objects, more) => changing(objects, objects, more);
export const adoptingAsIs = (objects, more) => adopting(objects, objects, more);

export const web = (options) => deployment('web', options);
export const running = (image, more) => web({ container: { image, ...more } });
export const bound = (name) => claim(name, { volumeName: `of-${name}` });
export const set = (spec, template = 'data') => ({
  ...web({ container: mounting('', { name: template }).container, volumeClaimTemplates: [claim(template)], ...spec }),
  kind: 'StatefulSet',
});
export const policy = (when) => ({ persistentVolumeClaimRetentionPolicy: { [when]: 'Delete' } });
export const space = object('v1', 'Namespace', 'space');
export const settings = configMap('a');
export const otherSettings = configMap('a', {}, { key: 'other' });
/** `web()` under another selector, which is immutable. */
export const reselected = web({ labels: { app: 'new' } });

export const withMetadata = (one, metadata) => overlay(one, { metadata });
export const annotated = (one, annotations) => withMetadata(one, { annotations });
export const kept = (one) => annotated(one, { 'helm.sh/resource-policy': 'keep' });
export const guarded = (one) => annotated(one, GUARD);
export const hook = (one, events = 'pre-install,pre-upgrade') => annotated(one, { 'helm.sh/hook': events });
export const ofRelease = (name, one) => withMetadata(one, helmMarks(name, 'shop'));
export const writtenBy = (manager, one) => withMetadata(one, { managedFields: [{ manager, operation: 'Update' }] });
export const ofKapp = (one) => withMetadata(one, { labels: { 'kapp.k14s.io/app': '1' } });

/** The history of a release with one revision. */
export const releaseOf = (name, objects, more) =>
  historyOf('configmap', [revisionOf([objects].flat(), { name, ...more })]);

/** The live object after our stamp. */
export function stamped(one) {
  const options = { release: RELEASE, attribution: { by: 'admin', at: '2025-01-01T00:00:00.000Z' }, guard: true };
  return withMetadata(one, stamp(located(one), asLive(one).metadata, options).patch);
}

/** An earlier deploy has adopted and guarded this object. */
export const afterAdoption = (one, to, more) =>
  changing(guarded(one), to, { live: [], beside: [stamped(one)], ...more });

export const rejecting = (detail, ...fields) => ({ rejects: () => [{ cause: 'rejected', detail, fields }] });
export const immutable = rejecting('field is immutable', 'spec.selector');
export const recreating = (name = 'Deployment/web') => ({ ...immutable, options: { recreate: [name] } });
export const atomic = { mode: { atomic: true } };
export const mayNotList = { facts: { list: () => undefined } };
