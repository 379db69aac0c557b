import { describeRelease, RESOURCE_POLICY } from '../../model/marks.js';
import { ownerNames } from '../../ownership/classify.js';
import type { Reason } from '../../ownership/reason.js';

export function sayReason(reason: Reason): string {
  switch (reason.code) {
    case 'other-owner':
    case 'taken': {
      const owners = `${reason.code === 'taken' ? 'from' : 'belongs to'} ${ownerNames(reason.owners).join(' and ')}`;
      return reason.gone ? `${owners}; ${describeRelease(reason.gone)} no longer exists` : owners;
    }
    case 'held':
      return `is still in the stored manifest of ${describeRelease(reason.release)}, whose uninstall would delete it`;
    case 'foreign-hook':
      return `is a hook of ${describeRelease(reason.release)}, which deletes and recreates it`;
    case 'dropped':
      return `is no longer rendered, so the upgrade ${reason.kept ? 'leaves it behind (it says keep)' : 'deletes it'}`;
    case 'adopted-by':
      return `adopted by ${reason.by} at ${reason.at}`;
    default:
      return PLAIN[reason.code];
  }
}

const PLAIN = {
  'generated-name': 'has generateName: Helm checks no ownership',
  hook: 'a hook: Helm checks no ownership',
  'helm-record': "is one of Helm's own release records, which are never stamped",
  'chart-crd': "in the chart's crds/: Helm applies it at install only, and never owns it",
  'left-out': 'is left out of the release (--skip)',
  absent: 'Helm will create it',
  owned: 'already belongs to this release',
  'guarded-now': 'has the marks of this release, but is in no deployed revision, so it gets the guard',
  mended: 'already belongs to this release; its guard or marks are mended',
  unowned: 'had no owner',
  terminating: 'is being deleted',
  'no-room': 'metadata.annotations: no room for the record within the 256 KiB limit; remove a large annotation',
  findings: 'is refused',
  locked: 'is locked',
  'captured-only': 'is in the capture, and no longer rendered',
  'never-adopted': 'is never adopted',
  missing: 'does not exist',
  'not-owned': 'does not belong to this release',
  'not-adopted': 'was not adopted by kubectl-adopt',
  'adopted-elsewhere': 'was not adopted into this release',
  deletable: "is in the release's stored manifest without keep: helm uninstall would delete it",
  'no-guard': 'has no guard',
  'users-keep': `its keep is older than the adoption, and stays until you remove ${RESOURCE_POLICY}`,
  'charts-keep': "the chart's own keep stays",
  'guard-ends': 'Helm may delete it after the next upgrade',
};
