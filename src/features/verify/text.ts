import { nameOf } from '../../objects/kubernetes.js';
import { type Brevity, counts, needsAttention, page } from '../../report/text.js';
import { columns, count, truncate } from '../../util/text.js';
import type { VerifyObject, VerifyReport } from './schema.js';

export const resultOfObject = ({ failures }: VerifyObject) => (failures.length > 0 ? 'failed' : 'ok');

export function verifyNotes({ failures, since, adoptedBy, state }: VerifyObject): string {
  const notes = [...failures];
  if (adoptedBy) notes.push(`adopted by ${adoptedBy}`);
  if (since?.fate === 'created') notes.push('new since the capture');
  else if (since && state !== 'absent') {
    if (since.ownerBefore !== since.ownerNow)
      notes.push(`owner: ${since.ownerBefore ?? 'nobody'} -> ${since.ownerNow ?? 'nobody'}`);
    if (since.newFieldManagers.length > 0) notes.push(`new field managers: ${since.newFieldManagers.join(', ')}`);
    if (since.askedFor) notes.push('recreated, as asked');
    if (since.pods)
      notes.push(`pods: ${since.pods.kept} kept, ${since.pods.replaced} replaced, ${since.pods.readyNow} ready`);
    if (since.endpoints) notes.push(`ready endpoints: ${since.endpoints.before} -> ${since.endpoints.now}`);
    if (since.volumes?.kept) notes.push(`${count(since.volumes.kept, 'volume')} kept`);
    if (since.podTemplateChanged) notes.push('pod template changed');
    if (since.changedFields.length > 0) notes.push(`changed: ${truncate(since.changedFields.join(', '), 300)}`);
  }
  return notes.join('; ');
}

export function verifyView(report: VerifyReport, brevity: Brevity = 'whole'): string {
  const shown = report.objects.filter(
    (object) => brevity !== 'quiet' || object.failures.length > 0 || needsAttention(object),
  );
  const rows = shown.map((object) => [
    resultOfObject(object),
    nameOf(object),
    object.state,
    object.deployed ? 'yes' : 'no',
    object.guard,
    verifyNotes(object),
  ]);
  const last = counts(report, [
    'owned',
    'absent',
    'notDeployed',
    'halfGuarded',
    'deleted',
    'recreated',
    'changed',
    'podTemplatesChanged',
    'failed',
  ]);
  if (brevity === 'quiet' && rows.length === 0) return last;
  return page(report, columns([['RESULT', 'OBJECT', 'STATE', 'DEPLOYED', 'GUARD', 'NOTES'], ...rows]), last);
}
