import { decode } from '../../objects/manifests/decode.js';
import { splitDocuments } from '../../objects/manifests/documents.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import { doubtfulFields, doubtfulOffsets, withPlainValues } from '../../objects/manifests/reserialised.js';
import { HELM_FILENAME } from '../../objects/marks.js';
import { asList, asText, dig } from '../../util/json.js';
import { indent } from '../../util/text.js';
import type { HelmArguments } from '../arguments.js';
import { asDryRun, dryRunOptions, printedRelease } from '../dry-run.js';
import { flag } from '../pflag.js';
import type { Helm, HelmOptions } from '../program.js';

/** An object whose values may not be those of plain Helm. */
export interface Rewritten {
  kind: string;
  name: string;
  fields: string[];
}

interface Request {
  /** An install or upgrade, without a post-renderer. */
  args: HelmArguments;
  /** What it reads from descriptors; undefined when they cannot be read again, so that Helm cannot be run again. */
  values: Pick<HelmOptions, 'input' | 'files'> | undefined;
}

const FILE = 'the render';

/**
 * A post-renderer that undoes Helm 4's rewriting of YAML (see manifests/reserialised.ts). It runs Helm only for a chart
 * that can be affected, and until that succeeds once. What it cannot check goes to `warn`.
 */
export function keepPlainValues(helm: Helm, request: Request, warn: (objects: Rewritten[]) => void) {
  let plain: Rendered[] | undefined;
  return async (manifests: Buffer, env: NodeJS.ProcessEnv = {}): Promise<Buffer> => {
    if (!manifests.includes(HELM_FILENAME)) return manifests;
    const stream = { file: FILE, text: decode(manifests, FILE) };
    if (splitDocuments(stream).every(({ text }) => doubtfulOffsets(text).length === 0)) return manifests;

    plain ??= await renderPlainly(helm, request, env);
    const { text, unmatched } = withPlainValues(stream.text, readObjects(stream, { trusted: true }), plain ?? []);
    if (unmatched.length > 0)
      warn(unmatched.map(({ kind, name, document }) => ({ kind, name, fields: doubtfulFields(document.text) })));
    return Buffer.from(text);
  };
}

/** Undefined when Helm fails, as it does for a custom resource whose CRD is still to be installed. */
async function renderPlainly(helm: Helm, { args, values }: Request, env: NodeJS.ProcessEnv) {
  if (!values) return undefined;
  const dryRun = asDryRun(args.omit('dependency-update')).add(
    flag('take-ownership'),
    flag('disable-openapi-validation'),
  );
  const finished = await helm.runOnCluster(dryRun.toArgv(), dryRunOptions(helm, values, env));
  if (finished.code !== 0) return undefined;
  const release = printedRelease(finished);
  return [release, ...asList(dig(release, 'hooks'))].flatMap((part) =>
    readObjects({ file: FILE, text: asText(dig(part, 'manifest')) ?? '' }, { trusted: true }),
  );
}

export function rewrittenText(objects: Rewritten[]): string {
  return [
    'Helm 4 rewrites YAML for a post-renderer, and these values could not be checked against a render without one.',
    "Their line breaks, or annotations that are an alias, may differ from plain Helm's. A quoted string is never changed.",
    indent(objects.map(({ kind, name, fields }) => `${kind}/${name}: ${fields.join(', ')}`)),
  ].join('\n');
}
