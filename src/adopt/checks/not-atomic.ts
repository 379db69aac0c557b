import { hasSucceeded } from '../../helm/releases/history.js';
import { touchesPodTemplate } from '../../objects/compare/fields.js';
import { shapeOf } from '../../objects/compare/path.js';
import { isService, isWorkload } from '../../objects/workloads/workloads.js';
import { effectOn, isAdopting } from '../plan/step.js';
import type { Check } from './check.js';
import { isRotatedSinceDeploy } from './rotated-values.js';

export const notAtomic: Check<'not-atomic', { what: 'pods' | 'Service' | 'password' }> = {
  code: 'not-atomic',
  severity: 'refuse',
  rule: {
    rendered(object, { options, history }) {
      const effect = effectOn(object);
      // Helm rolls back or uninstalls by itself, and a post-renderer has ended by then.
      if (!options.mode.atomic || options.route !== 'post-renderer' || !effect) return [];
      if (!isAdopting(object)) return isRotatedSinceDeploy(object, history) ? [{ what: 'password' }] : [];
      // Helm goes back to its last successful revision, and restores only what that lists.
      if (history?.revisions.find(hasSucceeded)?.copiesOf(object).length) return [];
      const changesService = isService(object) && effect.changes.some(({ path }) => path[0] === 'spec');
      const changesPods =
        touchesPodTemplate(effect.changes) || effect.changes.some(({ path }) => shapeOf(path) === 'spec.replicas');
      return changesService || (isWorkload(object) && changesPods)
        ? [{ what: changesService ? 'Service' : 'pods' }]
        : [];
    },
  },
  message: ({ what }) =>
    what === 'password'
      ? 'a secret value in it was rotated outside Helm, and if this run fails, Helm puts the old one back'
      : `this run changes ${what === 'pods' ? 'its pods' : 'it'}, and if the run fails, Helm has no revision from which to put it back`,
  remedy: () => [
    {
      text: 'For this one deploy, run `kubectl adopt upgrade --install` with the same arguments. It rolls back by itself.',
    },
  ],
  through: () => 'deploy',
  allowWhen: 'and set it right by hand or with `kubectl adopt rollback` if the run fails',
};
