import { unlessForbidden } from '../../kube/api-error.js';
import type { LiveObject, Located } from '../../objects/kubernetes.js';
import { Failure } from '../../util/errors.js';
import type { Finding, FindingCode } from '../../util/findings.js';
import { orFailure } from '../../util/unread.js';
import type { AsFound } from '../as-found/decision.js';
import type { Facts } from '../facts.js';
import type { AdoptionStep, DroppedStep } from '../plan/step.js';
import { can } from '../route.js';

/** What a check may know: the facts, what the run makes of each object, and what its route means for them. */
export type RunFacts = ReturnType<typeof runFacts>;

export function runFacts(facts: Facts, objects: AdoptionStep[], dropped: DroppedStep[], asFound?: AsFound) {
  const { source, options, history, records } = facts;
  const { route, mode } = options;
  const installs = asFound?.becomesUpgrade ? false : (source.installs ?? (records && !history));
  const events = installs === undefined ? ['install', 'upgrade'] : [installs ? 'install' : 'upgrade'];
  return {
    ...facts,
    objects,
    dropped,
    /** Undefined where one object is checked again after a race. */
    asFound,
    goesBack: route === 'rollback',
    /** The events for which Helm may run hooks next. */
    hookEvents: source.skipsHooks ? [] : route === 'rollback' ? ['rollback'] : events,
    /** Helm hands us its hooks, so `--skip` can keep one from running. */
    canSkipHooks: can(route, 'edit-render') && source.objects.some(({ hook }) => hook) && mode.major() >= 4,
    /** Helm rendered the objects, and will send them as they are. */
    renderedByHelm: source.origin === 'chart',
    /** How to name the chart to Helm. Undefined where the run does not know it. */
    chartWords: source.origin === 'chart' && source.cliArgs?.length ? source.cliArgs : undefined,
    /** What Helm creates is checked too, and not only what is adopted. */
    checksCreated: can(route, 'see-release') || objects.some(({ firstWrite }) => firstWrite),
    /** The user has accepted this finding, and with it the losses that only say the same in other words. */
    allows: (code: FindingCode, object: Located) => facts.overrides.allows(code, object),
    /** Undefined when it is gone, or may not be read. */
    read(object: Located): LiveObject | undefined {
      const live = orFailure(() => facts.whole(object));
      return live instanceof Failure ? unlessForbidden(live) : live;
    },
    /** A check adds here what it could not check. */
    unchecked: [] as Finding[],
  };
}
