import { asList, asMap, asText, dig, type JsonMap } from '../../util/json.js';

/** What the server's OpenAPI says of one field. A field that it does not know merges as plain JSON. */
export class Schema {
  private readonly node: JsonMap;
  readonly isQuantity: boolean;

  constructor(
    node: unknown,
    private readonly components: JsonMap = {},
    /** Set on the items of a list that has this patch strategy. */
    private readonly inUnionList = false,
  ) {
    const name =
      asText(dig(node, '$ref') ?? dig(node, 'allOf', 0, '$ref'))
        ?.split('/')
        .at(-1) ?? '';
    this.node = { ...asMap(dig(components, name)), ...asMap(node) };
    // A CRD cannot refer to the Quantity type; its generators write out this pattern instead.
    this.isQuantity = name.endsWith('.resource.Quantity') || String(this.node.pattern).includes('[KMGTPE]i');
  }

  /** The schema of a kind in one of the server's /openapi/v3 documents. */
  static of(document: JsonMap, apiVersion: string, kind: string): Schema | undefined {
    const components = asMap(dig(document, 'components', 'schemas'));
    const isWanted = (type: unknown) =>
      dig(type, 'kind') === kind && [dig(type, 'group'), dig(type, 'version')].filter(Boolean).join('/') === apiVersion;
    const root = Object.values(components).find((node) =>
      asList(dig(node, 'x-kubernetes-group-version-kind')).some(isWanted),
    );
    return root === undefined ? undefined : new Schema(root, components);
  }

  field(name: string): Schema {
    const node = dig(this.node, 'properties', name) ?? this.node.additionalProperties;
    return node === undefined ? UNKNOWN : new Schema(node, this.components);
  }

  get items(): Schema {
    return new Schema(this.node.items, this.components, this.isUnion);
  }

  /** Its keys are the user's own, as in labels: an empty value there is a value. */
  get isFreeForm(): boolean {
    return this.node.properties === undefined;
  }

  /** In a strategic merge, setting one member clears the others, as when a volume changes its source. */
  get isUnion(): boolean {
    return this.inUnionList || this.patchStrategy.includes('retainKeys');
  }

  /** A server-side apply replaces this map whole. */
  get isAtomic(): boolean {
    return this.node['x-kubernetes-map-type'] === 'atomic';
  }

  /** The fields on which a strategic merge matches this list's items: none for a set of scalars, undefined if it replaces it. */
  get patchKeys(): string[] | undefined {
    const key = asText(this.node['x-kubernetes-patch-merge-key']);
    return this.patchStrategy.includes('merge') ? (key ? [key] : []) : undefined;
  }

  /** The same for a server-side apply. */
  get applyKeys(): string[] | undefined {
    const type = this.node['x-kubernetes-list-type'];
    if (type === 'map') return asList(this.node['x-kubernetes-list-map-keys']).map(String);
    return type === 'set' ? [] : type === undefined ? this.patchKeys : undefined;
  }

  /** The value that the server fills in. */
  get default(): unknown {
    return this.node.default;
  }

  private get patchStrategy(): string {
    return asText(this.node['x-kubernetes-patch-strategy']) ?? '';
  }
}

export const UNKNOWN: Schema = new Schema({});

const MERGED = { 'x-kubernetes-patch-strategy': 'merge' };

/** For a kind of which we know only what every kind has. */
export const METADATA_ONLY = new Schema({
  properties: {
    metadata: {
      properties: { finalizers: MERGED, ownerReferences: { ...MERGED, 'x-kubernetes-patch-merge-key': 'uid' } },
    },
  },
});
