import type { Fact, GuardPart, HelmFailure } from '../../model/finding.js';
import { toJson } from '../../model/json.js';
import { nameOf } from '../../model/kubernetes.js';
import { describeRelease } from '../../model/marks.js';
import { count, some } from '../../model/text.js';
import type { ObjectRef } from '../../report/schema.js';

const names = (objects: ObjectRef[]) => some(objects.map(nameOf));

export function sayFailure(failure: HelmFailure): string {
  switch (failure.cause) {
    case 'rejected':
      return failure.detail;
    case 'field-conflict':
      return `${failure.fields.join(', ')}: conflict with field manager "${failure.manager}"`;
    case 'server-field':
      return `${failure.field}: the template sets this field, which is the server's to set`;
    case 'replace-flags':
      return 'Helm 4 does not take --force-replace while it applies server-side';
  }
}

export function sayFailures(failures: HelmFailure[]): string {
  return failures.map(sayFailure).join('; ');
}

const GUARD_GAPS: Record<GuardPart, string> = {
  live: 'the live object has no keep, so a rollback or a drop would delete it',
  manifest: "the release's manifest has no keep for it, so an uninstall would delete it",
  record: 'its record was erased',
};

export function sayFinding(fact: Fact): string {
  switch (fact.code) {
    case 'secret-overwrite': {
      const losses = [
        fact.replaced.length > 0 && `overwrite the live value of ${some(fact.replaced)}`,
        fact.removed.length > 0 && `remove the live value of ${some(fact.removed)}`,
      ];
      return `Helm would ${losses.filter(Boolean).join(' and ')}, which may be the only copy`;
    }
    case 'selector-merge':
      return `${nameOf(fact.service)} would have no endpoints: no pod would match its selector ${toJson(fact.selector)}`;
    case 'container-merge':
      return fact.renamed
        .map(({ from, to }) => `container "${from}" would go on running beside its successor "${to}"`)
        .join('; ');
    case 'crd-overwrite': {
      const harms = [fact.owner && `belongs to ${fact.owner}`, fact.lost.length > 0 && `would lose ${some(fact.lost)}`];
      return `Helm 4 would apply the chart's crds/ over this CRD, which ${harms.filter(Boolean).join(' and ')}`;
    }
    case 'loses-adopted': {
      if (fact.by === 'cascade')
        return `the upgrade would delete it, and with it what was adopted or is another release's: ${names(fact.victims ?? [])}`;
      const whose = fact.owner ? `it belongs to ${describeRelease(fact.owner)}` : 'it was adopted';
      return fact.by === 'hook'
        ? `a hook of the same name would delete and recreate it, and ${whose}`
        : `the upgrade would delete it, since it is no longer rendered and has no keep, and ${whose}`;
    }
    case 'helm-fails':
      return `Helm would fail: ${sayFailures(fact.failures)}`;
    case 'cascade': {
      if (fact.contents === 'volume')
        return 'the upgrade deletes it, and with it its volume and data, unless their reclaim policy is Retain';
      const contents = fact.contents.length > 0 && `${count(fact.contents.length, 'object')}: ${names(fact.contents)}`;
      const parts = [contents, !fact.complete && 'what these credentials may not list'].filter(Boolean);
      return `the upgrade deletes it, and with it ${parts.join(', and ') || 'whatever it holds by then'}`;
    }
    case 'delete':
      return 'the upgrade deletes it';
    case 'restart':
      return 'its pods will be replaced';
    case 'twin':
      return `will be created beside ${names(fact.twins)}, which looks like the same thing and goes on running`;
    case 'left-behind': {
      const owner = typeof fact.owner === 'string' ? fact.owner : describeRelease(fact.owner);
      const rest =
        fact.objects.length > 0 &&
        `has ${count(fact.objects.length, 'object')} that this render lacks: ${names(fact.objects)}`;
      return fact.matches
        ? `${owner} also ${rest}`
        : `${owner} is named as the former owner, but has none of the rendered objects${rest ? `; it ${rest}` : ''}`;
    }
    case 'contested':
      if ('claim' in fact)
        return `${fact.claim.manager.title} ${fact.renewed ? 'has renewed its mark and can' : 'can still'} delete it (${fact.claim.evidence})`;
      return fact.asHook
        ? `it is a hook of ${describeRelease(fact.release)}, whose next upgrade recreates it`
        : `${describeRelease(fact.release)} lists it in a stored revision, and so can take it back or delete it; --move-from ${fact.release.namespace}/${fact.release.name} ends that`;
    case 'unguarded':
      return `its guard is incomplete: ${fact.missing.map((part) => GUARD_GAPS[part]).join('; ')}`;
  }
}
