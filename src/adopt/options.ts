import * as v from 'valibot';
import { MANAGERS } from '../ownership/managers/index.js';
import { chartEntries, reasonOption, releaseEntries, releaseName, typeName } from '../task/options.js';
import { listOption, nonEmpty, parsedBy, switchOption, withFlag } from '../task/schema.js';
import { NAMEABLE_CODES } from '../util/findings.js';
import { ALL_ADOPTED, parseAllowed } from './plan/overrides.js';

const inGroup = { helpGroup: 'ADOPTION' };
const releases = { ...inGroup, helpValue: '[NS/]NAME', commas: true };

/** Whom objects may be taken from, and what to do about findings. */
export const checkEntries = {
  from: listOption({
    ...inGroup,
    choices: MANAGERS.map(({ name }) => name),
    commas: true,
    helpValue: 'MANAGER',
    summary: 'Take objects from this manager; repeatable',
  }),
  fromRelease: listOption({ ...releases, summary: 'Take objects from this release; repeatable' }, releaseName),
  moveFrom: listOption({ ...releases, summary: "The same, and take them out of that release's history" }, releaseName),
  allow: listOption(
    { ...inGroup, helpValue: 'CODE[=TYPE/NAME]', summary: 'Go on despite this finding, for all objects or for one' },
    parsedBy(parseAllowed),
  ),
  failOn: listOption({
    ...inGroup,
    choices: NAMEABLE_CODES,
    commas: true,
    helpValue: 'CODE',
    summary: 'Refuse on this finding too; on diff, exit 4 only for it',
  }),
  strict: switchOption({ ...inGroup, summary: 'Refuse on every warning; --allow makes the exceptions' }),
  skip: listOption(
    { ...inGroup, helpValue: 'TYPE/NAME', summary: 'Leave this object out of the release, untouched' },
    typeName('--skip'),
  ),
  /** True, or a `*` in the list, for all that is adopted. */
  exact: withFlag(v.optional(v.union([v.boolean(), v.array(v.union([v.literal(ALL_ADOPTED), typeName('--exact')]))])), {
    ...inGroup,
    kind: 'list',
    helpValue: '[TYPE/NAME]',
    summary:
      'Remove the live fields that the chart does not set: with =TYPE/NAME of one object, alone of all that are adopted',
  }),
};

export const recreateOption = listOption(
  {
    ...inGroup,
    helpValue: 'TYPE/NAME',
    summary: 'Replace this object if its immutable fields differ; a workload keeps its pods',
  },
  typeName('--recreate'),
);

export const pruneOption = switchOption({
  ...inGroup,
  summary: "Once the new version is healthy, delete the unowned objects that the chart's objects supersede",
});

export const adoptionEntries = {
  ...checkEntries,
  reason: reasonOption,
  guard: switchOption({
    name: 'no-guard',
    summary: 'Store no way back, and do not keep Helm from deleting what is adopted',
  }),
  preflight: switchOption({
    name: 'no-preflight',
    summary: "Do not send Helm's writes to the server as dry runs first",
  }),
};

/** Those of a command that runs Helm. Its `--dry-run` is Helm's own flag. */
export const deployEntries = {
  ...releaseEntries,
  ...chartEntries,
  chart: nonEmpty,
  ...adoptionEntries,
  recreate: recreateOption,
  prune: pruneOption,
  dryRun: v.optional(v.boolean()),
};

export type AdoptionOptions = Pick<
  v.InferOutput<v.ObjectSchema<typeof deployEntries, undefined>>,
  keyof typeof adoptionEntries | 'recreate' | 'prune'
>;

export const postRenderOptions = v.strictObject(adoptionEntries);
