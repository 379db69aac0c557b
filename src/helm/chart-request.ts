import { readFileBounded } from '../system/files.js';
import { HelmArguments } from './arguments.js';
import type { Flag } from './pflag.js';
import { keepPlainValues, rewrittenText } from './plain-values.js';
import { descriptorPath, type Helm, type HelmOptions } from './program.js';
import { type Transform, userPostRenderer } from './user-renderer.js';

/** An install or upgrade in a form that can be run more than once. */
export interface ChartRequest {
  /** Without the user's post-renderer. */
  args: HelmArguments;
  /** The values that came on stdin or another descriptor, for each run of Helm. */
  values: Pick<HelmOptions, 'input' | 'files'>;
  /** The user's post-renderer, or else what restores the values that Helm stores when it has none. */
  postRender: Transform;
}

const DESCRIPTOR = /(?<=^|[,=])(?:-|\/dev\/stdin|\/(?:dev|proc\/self)\/fd\/\d+)(?=,|$)/g;

/** Values from stdin or from `<(...)` can be read once, and by us only. Each Helm gets copies. */
export async function chartRequest(helm: Helm, given: HelmArguments, piped?: Buffer): Promise<ChartRequest> {
  const { stdin, interrupt } = helm.context;
  const transform = await userPostRenderer(helm, given);
  const args = given.omit('post-renderer', 'post-renderer-args');
  const readsFiles = ({ name }: Flag) => name === 'values' || name === 'set-file';
  const sources = new Set(args.flags.filter(readsFiles).flatMap(({ value }) => value?.match(DESCRIPTOR) ?? []));
  const input = sources.delete('-') ? (piped ?? (await interrupt.race(stdin.read()))) : undefined;
  const paths = [...sources];
  const read = (path: string) => (path === '/dev/stdin' ? stdin.read() : readFileBounded(path));
  const files = await interrupt.race(Promise.all(paths.map(read)));
  const redirect = (source: string) => (source === '-' ? source : descriptorPath(paths.indexOf(source)));
  const flags = args.flags.map((flag) =>
    readsFiles(flag) ? { ...flag, value: flag.value?.replace(DESCRIPTOR, redirect) } : flag,
  );
  const request = { args: new HelmArguments(args.positionals, flags), values: { input, files } };
  const plain = keepPlainValues(helm, request, (objects) => helm.context.warn(rewrittenText(objects)));
  return { ...request, postRender: transform ?? plain };
}
