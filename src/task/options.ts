/** The options that several commands share. */

import * as v from 'valibot';
import { checkReleaseName, parseRelease } from '../objects/marks.js';
import { requireTypeNames } from '../objects/type-name.js';
import { isMap } from '../util/json.js';
import { nonEmpty, type OptionsSchema, parsedBy, switchOption, textOption } from './schema.js';

const callback = <F>() => v.optional(v.function() as unknown as v.GenericSchema<F>);
const isKubeConfig = (value: { exportConfig(): string }) => typeof Object(value).exportConfig === 'function';

/** Which cluster a library call is about, and how it reports on its way. The command line has kubectl's flags instead. */
export const clusterEntries = {
  /** A `KubeConfig` of @kubernetes/client-node. Without it, kubectl's rules apply. */
  kubeConfig: v.optional(
    v.pipe(
      v.unknown() as v.GenericSchema<{ exportConfig(): string }>,
      v.check(isKubeConfig, 'is not a KubeConfig of @kubernetes/client-node. A file goes in env.KUBECONFIG'),
    ),
  ),
  context: v.optional(nonEmpty),
  /** By default the context's. */
  namespace: v.optional(v.string()),
  /** The user and groups to impersonate. */
  as: v.optional(v.string()),
  asGroups: v.optional(v.array(v.string())),
  /** Milliseconds for one request; 0 waits for ever. */
  requestTimeout: v.optional(v.pipe(v.number(), v.minValue(0, 'must not be negative'))),
  concurrency: v.optional(v.pipe(v.number(), v.minValue(1, 'must be at least 1'))),
  /** Adds to the process's environment, for this call and for the Helm that it runs. */
  env: v.optional(v.record(v.string(), v.optional(v.string()))),
  /** Stops the call as SIGINT stops the command. */
  signal: v.optional(v.instance(AbortSignal)),
  onProgress: callback<(activity: string) => void>(),
  /** Gets each warning about the run as a whole. Warnings about an object are in the report. */
  onWarning: callback<(message: string) => void>(),
};
type Input<E extends v.ObjectEntries> = v.InferInput<v.ObjectSchema<E, undefined>>;
export type ClusterOptions = Input<typeof clusterEntries>;

export const typeName = (what?: string) => parsedBy((text) => requireTypeNames(text, what));
export const releaseName = parsedBy((text) => parseRelease(text, 'default'));

/** Objects as `TYPE/NAME`. A list that a filter left empty must not come to mean every object. */
export const objectsOption = v.optional(
  v.pipe(v.array(typeName()), v.nonEmpty('is empty. Leave it out to mean every object')),
);

export const releaseEntries = { release: parsedBy(checkReleaseName) };
export type ReleaseOptions = ClusterOptions & Input<typeof releaseEntries>;

export const chartEntries = {
  /** A folder, archive, `repo/name` or OCI reference. */
  chart: v.optional(v.string()),
  values: v.optional(
    v.pipe(
      v.unknown() as v.GenericSchema<Record<string, unknown>>,
      v.check((value) => isMap(value), 'must be an object'),
    ),
  ),
  /** Any other flags of Helm's, such as `['--version', '1.2.0', '-f', 'values.yaml']`. */
  helmArgs: v.optional(v.array(v.string())),
};
export type ChartOptions = Input<typeof chartEntries>;

/** The objects come from `chart`, `manifests` or `files`; with none of them, from the release's stored manifest. */
export const sourceEntries = {
  ...releaseEntries,
  ...chartEntries,
  /** YAML or JSON text. */
  manifests: v.optional(v.string()),
  /** Manifest files and folders. */
  files: v.optional(v.pipe(v.array(v.string()), v.nonEmpty('is empty'))),
  recursive: v.optional(v.boolean()),
  /** Only these objects of the release's stored revisions. */
  objects: objectsOption,
};
export type SourceOptions = ClusterOptions & Input<typeof sourceEntries>;

export const dryRunOption = switchOption({ summary: 'Decide and check, but write nothing' });

const MAX_REASON = 500;
export const reasonOption = textOption(
  { summary: 'Why, for the record and the Event' },
  v.pipe(
    v.string(),
    v.check(
      (text) => Buffer.byteLength(JSON.stringify(text)) <= MAX_REASON,
      `is longer than ${MAX_REASON} bytes, and is stored on every object`,
    ),
  ),
);

/** A task's options in the library: its own, and those that say which cluster. */
export type CallOptions<S extends OptionsSchema> = ClusterOptions & v.InferInput<S>;
