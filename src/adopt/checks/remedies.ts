import { nameOf } from '../../objects/kubernetes.js';
import { groupBy, unique } from '../../util/collections.js';
import { type Finding, refuses } from '../../util/findings.js';
import type { Wording } from '../../util/wording.js';
import type { Advice, Refused } from './check.js';
import { checkOf } from './findings.js';

/** Beyond this many objects with a mere warning, one flag for all of them is easier to paste and to review. */
const MOST_NAMED = 10;

/** The ways past each refusing finding. Objects that share a remedy are named together. */
export function remediesFor(
  steps: (Refused['objects'][number] & { findings: Finding[] })[],
  wording: Wording,
): string[] {
  const refusedOf = (objects: Refused['objects']): Refused => ({
    ...wording,
    objects,
    each: (flag, prefix = '') => objects.map((object) => wording.flag(flag, prefix + nameOf(object))).join(' '),
  });
  const refusals = steps.flatMap((step) =>
    step.findings.filter((found) => refuses(found) && !found.isCovered).map((found) => ({ step, found })),
  );
  const groups = groupBy(refusals, ({ step, found }) =>
    [
      found.code,
      ...checkOf(found)
        .remedy(found.details, refusedOf([step]))
        .map(({ text }) => text),
    ].join(),
  );
  const adviceOfGroups = groups.map((same) => {
    const [{ found }] = same;
    const { code } = found;
    const { remedy, allowWhen } = checkOf(found);
    const refused = refusedOf(unique(same.map(({ step }) => step)));
    const isOffered = ({ paste = [] }: Advice) => !wording.lacks?.some((name) => paste[0]?.startsWith(`--${name}`));
    const advice = remedy(found.details, refused).filter(isOffered);
    const allow =
      found.refusedBy && same.length > MOST_NAMED ? wording.flag('allow', code) : refused.each('allow', `${code}=`);
    if (found.refusedBy) advice.unshift({ text: `This is refused because of ${found.refusedBy}.` });
    if (found.refusedBy || !advice.some(({ harmless }) => harmless))
      advice.push({ text: `To go on all the same${allowWhen ? `, ${allowWhen}` : ''}, add:`, paste: [allow] });
    return advice;
  });
  // Two findings often have the same way through, and it is said once.
  const said = new Set<string>();
  const isNew = ({ paste }: Advice) => {
    if (!paste) return true;
    if (said.has(paste.join())) return false;
    said.add(paste.join());
    return true;
  };
  return adviceOfGroups
    .map((advice) =>
      advice.filter(isNew).flatMap(({ text, paste = [] }) => [text, ...paste.map((line) => `  ${line}`)]),
    )
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'));
}
