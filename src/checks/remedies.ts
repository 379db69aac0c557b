import { groupBy, unique } from '../model/collections.js';
import { type Finding, type HelmFailure, refuses } from '../model/finding.js';
import { DEFAULT_SEVERITY } from '../model/finding-codes.js';
import { type Located, nameOf, qualifiedName } from '../model/kubernetes.js';
import { RESOURCE_POLICY } from '../model/marks.js';
import type { Wording } from '../model/wording.js';
import type { Step } from '../plan/plan.js';

type Refused = Step & Located;

/** What to say, and the flags or commands that go on a line of their own below it. */
type Advice = [text: string, ...lines: string[]];

/** Beyond this many objects, one flag for all of them is easier to paste and to review. */
const MOST_NAMED = 10;

/** The ways through each refusing finding. Objects that share one are named together. */
export function remediesFor(steps: Refused[], wording: Wording): string[] {
  const refusals = steps.flatMap((step) => step.findings.filter(refuses).map((finding) => ({ step, finding })));
  const kinds = groupBy(refusals, ({ step, finding }) => {
    const causes = finding.code === 'helm-fails' ? finding.failures.map(({ cause }) => cause) : [];
    return [
      finding.code,
      'way' in finding && finding.way,
      'by' in finding && finding.by,
      step.reason.code === 'chart-crd',
      ...unique(causes),
    ].join();
  });
  return kinds.map((same) => {
    const objects = same.map(({ step }) => step);
    const { finding } = same[0];
    const each = (flag: string, prefix = '') =>
      objects.map((object) => wording.flag(flag, prefix + nameOf(object))).join(' ');
    const allow = objects.length > MOST_NAMED ? wording.flag('allow', finding.code) : each('allow', `${finding.code}=`);
    const ways = adviceFor(finding, objects, each, wording);
    const harmless = 'way' in finding && finding.way;
    const last: Advice[] = harmless
      ? []
      : [
          [
            `To go on all the same${finding.code === 'helm-fails' ? ', where a hook or the chart itself clears the way' : ''}, add:`,
            allow,
          ],
        ];
    return [...ways, ...last]
      .map(([text, ...lines]) => [text, ...lines.map((line) => `  ${line}`)].join('\n'))
      .join('\n');
  });
}

function adviceFor(finding: Finding, objects: Refused[], each: (flag: string) => string, wording: Wording): Advice[] {
  if (DEFAULT_SEVERITY[finding.code] !== 'refuse') return [[`This is refused because of --fail-on ${finding.code}.`]];
  if ('way' in finding && finding.way === 'exact')
    return [['To drop what the former applier set and the chart does not, in place, add:', each('exact')]];
  if ('way' in finding && finding.way === 'recreate') {
    const how = wording.deploys ? 'add:' : 'deploy with `kubectl adopt upgrade --install`, and add:';
    const flags = objects.map((object) => wording.flag('recreate', nameOf(object), false));
    return [[`To replace the workload while its pods and volumes stay, ${how}`, flags.join(' ')]];
  }
  switch (finding.code) {
    case 'secret-overwrite':
      return [
        ['To keep the live values, give them to the chart, or leave the Secret out of the release with:', each('skip')],
      ];
    case 'selector-merge':
      return [["Make the chart's selector fit the labels of its pods."]];
    case 'container-merge':
      return [['Give the container its live name in the chart.']];
    case 'crd-overwrite':
      return [["To leave the live CRDs as they are, add Helm's:", '--skip-crds']];
    case 'loses-adopted':
      if (finding.by === 'hook')
        return [['Give the hook another name in the chart, or leave it out with:', each('skip')]];
      return [['To leave it running, run this first:', ...objects.map((object) => keepCommand(object, wording))]];
    case 'helm-fails':
      return unique(finding.failures.map(({ cause }) => cause)).map((cause) => failureAdvice(cause, objects, each));
    default:
      return [];
  }
}

function failureAdvice(cause: HelmFailure['cause'], objects: Refused[], each: (flag: string) => string): Advice {
  if (cause === 'field-conflict')
    return [
      "Leave those fields out of the chart; or, to take them from their manager, add Helm's:",
      '--force-conflicts',
    ];
  if (cause === 'server-field')
    return ['Take that field out of the template. `kubectl adopt export` writes templates without such fields.'];
  if (cause === 'replace-flags') return ["Drop --force-replace, or add Helm's:", '--server-side=false'];
  if (objects[0]?.reason.code === 'chart-crd')
    return ["To leave the live CRDs as they are, add Helm's:", '--skip-crds'];
  if (objects.every(({ state }) => state === 'absent'))
    return ['Correct those fields in the chart, or leave the object out with:', each('skip')];
  return [
    'Make the chart agree with the live object in those fields (`kubectl adopt diff` shows both sides), or leave the object out with:',
    each('skip'),
  ];
}

function keepCommand({ resource, name, namespace }: Refused, { command }: Wording): string {
  const scope = namespace ? ['-n', namespace] : [];
  return command(
    'kubectl',
    'annotate',
    '--overwrite',
    `${qualifiedName(resource)}/${name}`,
    `${RESOURCE_POLICY}=keep`,
    ...scope,
  );
}
