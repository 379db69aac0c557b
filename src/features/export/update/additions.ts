/** Turns what a new chart or helmfile would have into additions to the files that are there. */

import { join, posix } from 'node:path';
import { readFormer } from '../../../kube/read-many.js';
import { isConfiguration, refOf } from '../../../objects/kubernetes.js';
import { mapLimited } from '../../../system/async.js';
import { asList, dig, overlay } from '../../../util/json.js';
import type { FileToWrite } from '../folder.js';
import type { ExistingChart } from '../plan/existing.js';
import type { SplitRelease } from '../plan/helmfile.js';
import { HELMFILE, releaseEntry, switchesIn } from '../plan/helmfile.js';
import type { ChartFile } from '../plan/items.js';
import { valuesFileOf } from '../plan/values-files.js';
import type { Environment } from '../plan/variants.js';
import type { EarlierChart, EarlierExport, RenderedBy, Site } from './earlier.js';
import { withAdded } from './insert.js';

export async function readExisting(earlier: EarlierExport, chart: EarlierChart, sites: Site[]): Promise<ExistingChart> {
  const at = (path: string) => posix.join(chart.folder, path);
  const paths = ['templates', 'crds'].flatMap((folder) =>
    earlier.filesIn(at(folder)).map((path) => `${folder}/${path}`),
  );
  const files = new Map(paths.map((path) => [path, earlier.text(at(path))]));
  const having = sites.flatMap((site, index) =>
    chart.renders[index] ? [{ ...site, objects: chart.renders[index] }] : [],
  );
  const configuration = await mapLimited([...having.entries()], 1, async ([environment, { cluster, objects }]) => {
    // A checksum reads one object from each file, and cannot be foretold where passwords are filled in.
    const isPlain = ({ file }: RenderedBy) =>
      objects.filter((one) => one.file === file).length === 1 && files.get(file)?.includes('Passwords') === false;
    const plain = objects.filter((object) => isConfiguration(object) && isPlain(object));
    const read = await readFormer(cluster, plain, 'whole');
    return read.flatMap(({ live, ...ref }, index) =>
      live
        ? { ...refOf(ref), environment, manifest: live, file: posix.relative('templates', plain[index]?.file ?? '') }
        : [],
    );
  });
  const defaults = earlier.content(at('values.yaml'));
  return {
    files,
    values: having.map((site) => overlay(defaults, site.name ? earlier.content(at(valuesFileOf(site))) : {})),
    configuration: configuration.flat(),
  };
}

/** `files` are those of a chart of the new objects alone. */
export function chartAdditions(earlier: EarlierExport, files: ChartFile[]): FileToWrite[] {
  return files.flatMap((file) => {
    if (!earlier.has(file.path)) return file;
    if (!file.sections) return [];
    const before = earlier.text(file.path);
    const text = file.sections.reduce(
      (edited, { values, comment }) => withAdded(edited, join(earlier.path, file.path), [], values, comment),
      before,
    );
    return text === before ? [] : earlier.changed({ ...file, text });
  });
}

export function helmfileAdditions(
  earlier: EarlierExport,
  { added, all, hiding }: { added: SplitRelease[]; all: SplitRelease[]; hiding: string[] },
  environments: Environment[] = [],
): FileToWrite[] {
  const file = join(earlier.path, HELMFILE);
  const entries = added.map((release) => releaseEntry(release, all, environments.length));
  const diffArgs = dig(earlier.content(HELMFILE), 'helmDefaults', 'diffArgs');
  const lacking = Array.isArray(diffArgs) ? hiding.filter((flag) => !diffArgs.includes(flag)) : [];
  const quiet = withAdded(earlier.text(HELMFILE), file, ['helmDefaults', 'diffArgs'], lacking);
  const text = environments.reduce(
    (edited, { name }) => {
      const values = asList(dig(earlier.content(HELMFILE), 'environments', name, 'values'));
      const own = Math.max(
        0,
        values.findIndex((one) => dig(one, 'namespace') !== undefined),
      );
      return withAdded(
        edited,
        file,
        ['environments', name, 'values', own],
        switchesIn(name, added, environments.length),
      );
    },
    withAdded(quiet, file, ['releases'], entries),
  );
  return text === earlier.text(HELMFILE) ? [] : [earlier.changed({ path: HELMFILE, text })];
}
