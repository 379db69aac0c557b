/** The READMEs that an export writes, for whoever maintains the charts later. */

import type { Unreadable } from '../../kube/inventory.js';
import type { Reference } from '../../objects/apps/references.js';
import { isSecret, nameOf } from '../../objects/kubernetes.js';
import { nameOfUnreadable } from '../../ownership/survey/sentences.js';
import { codeBlock, text } from '../../report/markdown.js';
import { groupBy, unique } from '../../util/collections.js';
import { commandLine, oneLine, some } from '../../util/text.js';
import type { Described } from './describe.js';
import type { ChartFile } from './plan/items.js';
import type { LeftOut } from './plan/selection.js';
import { valuesFileOf } from './plan/values-files.js';
import type { Environment } from './plan/variants.js';
import { sayCaveat, sayLeftOut } from './sentences.js';

interface Gaps {
  leftOut: LeftOut[];
  references: Reference[];
  unreadable: Unreadable[];
  /** What is left out is known. */
  isSurveyed: boolean;
}

interface ChartNotes extends Gaps {
  name: string;
  release: string;
  namespace: string;
  objects: (Described & { file: string })[];
  hasPasswords: boolean;
  environments?: (Environment & { context: string | undefined })[] | undefined;
  inHelmfile?: boolean;
}

/** A cluster may hold thousands of objects of one other owner. */
const MOST_NAMED = 20;

const section = (title: string, items: string[]) =>
  items.length > 0 &&
  `## ${title}\n\n${unique(items)
    .map((item) => `- ${text(item)}`)
    .join('\n')}`;

const readme = (parts: (string | false)[]): ChartFile => ({
  path: 'README.md',
  text: `${parts.filter(Boolean).join('\n\n')}\n`,
});

export function chartReadme(notes: ChartNotes): ChartFile {
  const { name, release, namespace, objects, environments, inHelmfile } = notes;
  const deploy = (where: string, ...more: string[]) =>
    commandLine(['kubectl', 'adopt', 'upgrade', '--install', release, '-n', where, ...more, '.']);
  const commands = environments?.map((one) =>
    deploy(one.namespace, ...(one.context ? ['--kube-context', one.context] : []), '-f', valuesFileOf(one)),
  ) ?? [deploy(namespace)];
  const crds = objects.filter(({ file }) => file.startsWith('crds/'));
  return readme([
    `# ${name}`,
    `kubectl-adopt exported this chart from live objects. ${inHelmfile ? 'Deploy it with `helmfile apply`.' : `To deploy it:\n\n${codeBlock(commands, 'sh')}`}`,
    objects.some(isSecret) &&
      'A Secret keeps its live values unless you set them under `secrets`. A fresh install needs all the keys that `values.yaml` lists there.',
    notes.hasPasswords &&
      'Each `(password:OBJECT.NAME)` is read from the live object unless you set it under `passwords`. A fresh install needs them all.',
    ...gapSections(notes, 'Needed, and not in this chart'),
    section('Take care', [
      ...objects.flatMap((object) => object.caveats.map((caveat) => `${nameOf(object)} ${sayCaveat(caveat)}.`)),
      ...crds.map((crd) => `${nameOf(crd)} is in crds/, so plain Helm installs it and never upgrades it.`),
    ]),
  ]);
}

export function helmfileCommands(flags: string[], environments: Environment[] | undefined): string[] {
  return (environments?.map(({ name }) => ['-e', name]) ?? [[]]).map((environment) =>
    commandLine(['helmfile', ...flags, ...environment, 'sync']),
  );
}

export function helmfileReadme(gaps: Gaps, environments?: Environment[]): ChartFile {
  return readme([
    '# Charts',
    'kubectl-adopt exported a chart for each app. This adopts the live objects, and later deploys your changes:',
    codeBlock(['kubectl adopt setup', ...helmfileCommands([], environments)], 'sh'),
    'With the plugin helm-diff, `diff` in the place of `sync` shows what would change, and `apply` deploys only that.',
    'A change of a ConfigMap or Secret rolls the pods of its own chart. After a change in a shared chart, restart the pods that use it.',
    ...gapSections(gaps, 'Needed, and in no chart'),
  ]);
}

function gapSections({ leftOut, references, unreadable, isSurveyed }: Gaps, needed: string): (string | false)[] {
  const omitted = [
    ...groupBy(leftOut, sayLeftOut).map(
      (same) =>
        `${some(
          same.map(({ ownership }) => nameOf(ownership.object)),
          MOST_NAMED,
        )}: ${sayLeftOut(same[0])}.`,
    ),
    ...(unreadable.length > 0 ? [`${unique(unreadable.map(nameOfUnreadable)).join(', ')}: could not be read.`] : []),
  ];
  return [
    section('Left out', omitted) || (isSurveyed && 'Nothing was left out but what Kubernetes and controllers make.'),
    section(
      needed,
      references.map((one) => oneLine(`${nameOf(one)}, for ${some(one.referredBy, 3)}.`)),
    ),
  ];
}
