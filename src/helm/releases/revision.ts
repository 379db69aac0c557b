import { constants, gunzipSync } from 'node:zlib';
import { groupOf, type LiveObject, type Located } from '../../objects/kubernetes.js';
import { splitDocuments } from '../../objects/manifests/documents.js';
import { LIMITS } from '../../objects/manifests/limits.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import { AS_FOUND, describeRelease, FLUX_RELEASE_NAMESPACE } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { groupBy } from '../../util/collections.js';
import { Failure } from '../../util/errors.js';
import { asList, asMap, asText, dig, isMap, type JsonMap, tryParseJson } from '../../util/json.js';
import { commandLine } from '../../util/text.js';

export const AS_FOUND_CHART = { apiVersion: 'v2', name: 'as-found', version: '0.0.0' };
/** The kind as a word, or any way in which YAML can spell it otherwise: an escape, a joined line or a tag. */
const MAY_BE_SECRET = /\bSecret(?:List)?\b|\\[xuU\r\n\x85\u2028\u2029]|![!<]/;

/** One revision of a release. Its body is decoded when it is first needed. */
export class Revision {
  readonly number: number;
  readonly status: string;
  private unpacked: Buffer | undefined;
  private parsed: JsonMap | undefined;
  private tail: JsonMap | undefined;
  private listsFound: boolean | undefined;
  private index: { objects: Rendered[]; byName: Map<string, Rendered[]> } | undefined;

  constructor(
    readonly release: Release,
    /** The Secret or ConfigMap that holds it, whole. */
    readonly record: Located & { live: LiveObject },
  ) {
    const { labels } = record.live.metadata;
    this.number = Number(labels?.version);
    this.status = labels?.status ?? 'unknown';
  }

  /**
   * The body's JSON as Helm wrote it. The published types leave it out, since their users may lack Node's.
   * @internal
   */
  get json(): Buffer {
    const data = asText(dig(this.record.live, 'data', 'release')) ?? '';
    this.unpacked ??= unpack(this.record.kind === 'Secret' ? Buffer.from(data, 'base64').toString('latin1') : data);
    return this.unpacked;
  }

  /** The bytes that count towards the limit of a Secret or a ConfigMap. */
  get size(): number {
    const data = asText(dig(this.record.live, 'data', 'release')) ?? '';
    return Buffer.byteLength(data, this.record.kind === 'Secret' ? 'base64' : 'latin1');
  }

  /** For reading only: integers above 2^53 are rounded. */
  get body(): JsonMap {
    const body = this.parsed ?? tryParseJson(this.json.toString());
    if (!isMap(body) || !body.name) {
      throw new Failure(
        `Helm's record ${this.record.name} in namespace "${this.record.namespace}" is damaged`,
        `To mend the history, which saves it first, run:\n  ${commandLine(['kubectl', 'adopt', 'repair', this.release.name, '-n', this.record.namespace])}`,
      );
    }
    this.parsed = body;
    return body;
  }

  get isDamaged(): boolean {
    try {
      return !this.body;
    } catch (error) {
      if (error instanceof Failure) return true;
      throw error;
    }
  }

  /**
   * The namespace of the original, if this record was restored into another one. Flux too stores a release outside its
   * namespace, and shows that by a label on every object.
   */
  get restoredFrom(): string | undefined {
    const named = asText(this.field('namespace'));
    if (named === undefined || named === this.record.namespace) return undefined;
    const byVelero = this.record.live.metadata.labels?.['velero.io/restore-name'];
    return byVelero || !this.manifest.includes(FLUX_RELEASE_NAMESPACE) ? named : undefined;
  }

  get manifest(): string {
    return asText(this.field('manifest')) ?? '';
  }

  /** Helm 4 applied it server-side. */
  get serverSide(): boolean {
    return this.field('apply_method') === 'ssa';
  }

  get objects(): Rendered[] {
    return this.indexed().objects;
  }

  /** Nearly every run asks for these, so it reads only the documents that may hold one. */
  get secrets(): Rendered[] {
    return splitDocuments({ file: '', text: this.manifest })
      .filter(({ text }) => MAY_BE_SECRET.test(text))
      .flatMap(({ text }) => this.read(text))
      .filter(({ kind }) => kind === 'Secret');
  }

  get hooks(): Rendered[] {
    return asList(this.field('hooks')).flatMap((hook) => this.read(asText(dig(hook, 'manifest')) ?? ''));
  }

  /** Where an object of its manifest lives, if its kind is namespaced. A restored record stands for the copies, never the originals. */
  namespaceOf({ namespace }: Rendered): string {
    const named = namespace ?? asText(this.field('namespace')) ?? this.release.namespace;
    return named === this.restoredFrom ? this.record.namespace : named;
  }

  copiesOf(ref: ObjectRef): Rendered[] {
    return (this.indexed().byName.get(nameKey(ref)) ?? []).filter((object) => this.isIn(ref.namespace, object));
  }

  /** Its copies that a chart rendered. An object that is only listed as it was found has not been deployed yet. */
  deployedCopiesOf(ref: ObjectRef): Rendered[] {
    return this.copiesOf(ref).filter(({ asFound }) => asFound !== 'adopted');
  }

  /** The objects that it lists as they were found. Most revisions have none, and need not be parsed to show it. */
  get found(): Rendered[] {
    // A run asks once for each object, and the search reads the whole body.
    this.listsFound ??= this.json.includes(AS_FOUND) && !this.isDamaged;
    return this.listsFound ? this.objects.filter(({ asFound }) => asFound) : [];
  }

  /** It has no chart: we stored it for a release that did not exist, or a rollback has copied that. */
  get isOnlyAsFound(): boolean {
    const chart =
      this.json.includes(`"${AS_FOUND_CHART.name}"`) && !this.isDamaged && dig(this.body, 'chart', 'metadata');
    return dig(chart, 'name') === AS_FOUND_CHART.name && dig(chart, 'version') === AS_FOUND_CHART.version;
  }

  hasHook(ref: ObjectRef): boolean {
    return this.hooks.some((hook) => nameKey(hook) === nameKey(ref) && this.isIn(ref.namespace, hook));
  }

  /** Helm writes these after the chart, which is most of the body and need not be parsed for them. */
  private field(key: 'manifest' | 'hooks' | 'namespace' | 'apply_method'): unknown {
    this.tail ??= this.parsed ?? fromManifestOn(this.json);
    return this.tail[key] ?? this.body[key];
  }

  private isIn(namespace: string, object: Rendered): boolean {
    return !namespace || this.namespaceOf(object) === namespace;
  }

  private indexed() {
    if (this.index) return this.index;
    const objects = this.read(this.manifest);
    this.index = { objects, byName: new Map(groupBy(objects, nameKey).map((group) => [nameKey(group[0]), group])) };
    return this.index;
  }

  private read(text: string): Rendered[] {
    return readObjects({ file: `the stored manifest of ${describeRelease(this.release)}`, text }, { trusted: true });
  }
}

/** Empty unless the first key of that name is the body's own: after a nested one, a brace is left over. */
function fromManifestOn(json: Buffer): JsonMap {
  const comma = json.indexOf(',"manifest":');
  return asMap(comma === -1 ? undefined : tryParseJson(`{${json.toString('utf8', comma + 1)}`));
}

function nameKey({ apiVersion, kind, name }: Omit<ObjectRef, 'namespace'>): string {
  return `${groupOf(apiVersion)}/${kind}/${name}`;
}

const GZIP_MAGIC = 0x1f;

function unpack(base64: string): Buffer {
  const bytes = Buffer.from(base64, 'base64');
  // Early releases of Helm stored plain JSON.
  if (bytes[0] !== GZIP_MAGIC) return bytes;
  try {
    const maxOutputLength = 2 * LIMITS.inputBytes;
    // Gzip ends with the unpacked size. One buffer of that size spares a copy.
    const size = Math.min(bytes.readUInt32LE(bytes.length - 4), maxOutputLength);
    return gunzipSync(bytes, { maxOutputLength, chunkSize: size + constants.Z_MIN_CHUNK });
  } catch {
    // The caller finds no JSON in it, and so takes the record for damaged.
    return bytes;
  }
}

export type ChartName = { name: string; version: string };

/** Of a release as Helm stores it. */
export function chartNameIn(body: JsonMap): ChartName {
  const { name, version } = asMap(dig(body, 'chart', 'metadata'));
  return { name: asText(name) ?? '', version: asText(version) ?? '' };
}
