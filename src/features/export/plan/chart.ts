import { podSpecOf } from '../../../authored/pod-spec.js';
import { groupBy } from '../../../model/collections.js';
import { asMap, isEmpty, isMap, type JsonMap, without } from '../../../model/json.js';
import { groupOf, isCrd, isSecret } from '../../../model/kubernetes.js';
import { type ChartScope, nameAction } from './actions.js';
import { Checksums } from './checksums.js';
import { ImagesByContainer, SplitImages } from './images.js';
import { identifier, namer } from './names.js';
import { SecretValues } from './secrets.js';
import { toTemplate, toYaml } from './template.js';
import { Templater } from './templater.js';
import { isSame, present, Values } from './values.js';
import { type Aligned, alignVariants, type Environment, type Variant } from './variants.js';

export interface ChartSettings {
  name: string;
  /** The namespace that becomes `.Release.Namespace`. */
  namespace: string;
  /** Each gets a values file, and has a namespace of its own. */
  environments?: Environment[] | undefined;
  includeSecrets: boolean;
  /** Images are `image.repository` and `image.tag`, and not `WORKLOAD.images.CONTAINER`. */
  splitsImages?: boolean;
}

export interface ChartFile {
  path: string;
  text: string;
  /** It holds Secret values. */
  confidential?: boolean;
}

export interface Chart<T> {
  files: ChartFile[];
  objects: (T & { file: string })[];
}

const MAX_FILE_NAME = 200;
const RESERVED = ['global', 'secrets', 'secretsBase64'];
const RESERVED_WHEN_SPLIT = ['image', 'images', 'labels', 'namePrefix', 'nameSuffix'];
/** The keys that charts usually have for these kinds. */
const USUAL_KEYS: Record<string, string> = {
  ConfigMap: 'config',
  HorizontalPodAutoscaler: 'autoscaling',
  PersistentVolumeClaim: 'persistence',
  HTTPRoute: 'httpRoute',
  GRPCRoute: 'grpcRoute',
};
const FIRST_KEYS = ['enabled', 'replicas', 'image', 'images', 'env', 'resources'];

export const valuesFileOf = ({ name }: Environment) => `values-${name}.yaml`;

export function buildChart<T extends Variant>(objects: T[], settings: ChartSettings): Chart<T> {
  const { name, splitsImages = false, environments = [{ name: '', namespace: settings.namespace }] } = settings;
  const { aligned, affixes } = alignVariants(objects, environments);
  const values = new Values(environments.length);
  const images = splitsImages ? new SplitImages(name, values, objects) : new ImagesByContainer(values);
  const scope: ChartScope = { values, images, environments, affixes, names: [] };
  const secrets = new SecretValues(name, values);
  const keys = valueKeys(aligned, splitsImages);
  const fileName = namer([], '-');
  const files = new Map<Aligned, string>();
  for (const object of aligned) {
    const base = `${object.kind}-${object.name}`.toLowerCase().replace(/[^a-z\d.]+/g, '-');
    files.set(object, `${fileName(base.slice(0, MAX_FILE_NAME))}.yaml`);
    const each = object.variants.map((variant) => variant?.name);
    if (!isSame(each))
      scope.names.push({
        each,
        action: nameAction(each, scope) ?? values.put(each, [...(keys.get(object) ?? []), 'name']),
      });
  }
  const checksums = new Checksums(name, scope, files);
  const defined = new Set(objects.map(({ apiVersion, kind }) => `${groupOf(apiVersion)} ${kind}`));

  const templates = aligned.map((object) => {
    const key = keys.get(object) ?? [];
    const [first] = present(object.variants);
    const { group, names } = asMap(first?.manifest.spec);
    // Helm checks every template against the cluster's kinds before it applies any, so this CRD has to come first.
    if (isCrd(object) && defined.has(`${group} ${asMap(names).kind}`))
      return { object, path: `crds/${files.get(object)}`, text: toYaml(first?.manifest) };

    const has = object.variants.map(Boolean);
    const enabled = has.includes(false) && values.put(has, [...key, 'enabled']);
    const manifests = object.variants.map(
      (one) => one && (isSecret(one) ? without(one.manifest, ['data']) : one.manifest),
    );
    const annotate = (fromValues: string) => checksums.annotations(object, key, fromValues);
    const template = new Templater(object, key, scope, annotate).template(manifests);
    if (isSecret(object) && present(object.variants).some(({ manifest }) => isMap(manifest.data))) {
      const each = object.variants.map((one) => one?.name);
      const isOwn = object.variants.every((one, index) => !one || one.namespace === environments[index]?.namespace);
      const id = `${isOwn ? '' : `${object.namespace}/`}${isSame(each) ? first?.name : object.name}`;
      const data = object.variants.map((one) => one && asMap(one.manifest.data));
      template.data = secrets.template(id, data, key, isSame(each) ? undefined : nameAction(each, scope));
    }
    const text = toTemplate(template);
    return {
      object,
      path: `templates/${files.get(object)}`,
      text: enabled ? `{{- if ${enabled} }}\n${text}{{- end }}\n` : text,
    };
  });
  images.finish();

  const helpers = [images.helper, checksums.helper, secrets.helper].filter(Boolean).join('\n');
  const fileOf = new Map(templates.flatMap(({ object, path }) => object.variants.map((variant) => [variant, path])));
  return {
    files: [
      {
        path: 'Chart.yaml',
        text: toYaml({ apiVersion: 'v2', name, description: 'Exported from live objects', version: '0.1.0' }),
      },
      ...valuesFiles(values, secrets, settings),
      ...(helpers ? [{ path: 'templates/_helpers.tpl', text: helpers }] : []),
      ...templates.map(({ path, text }) => ({ path, text })),
    ],
    objects: objects.map((object) => ({ ...object, file: fileOf.get(object) ?? '' })),
  };
}

/** A workload's values stand under its name. Those of another object stand under its kind, and its name if it needs one. */
function valueKeys(objects: Aligned[], splitsImages: boolean): Map<Aligned, string[]> {
  const topKey = namer([...RESERVED, ...(splitsImages ? RESERVED_WHEN_SPLIT : [])]);
  const keys = new Map<Aligned, string[]>();
  for (const object of objects) {
    if (present(object.variants).some(({ manifest }) => podSpecOf(object, manifest)))
      keys.set(object, [topKey(identifier(object.name), identifier(`${object.name}-${object.kind}`))]);
  }
  for (const same of groupBy(
    objects.filter((object) => !keys.has(object)),
    ({ kind }) => kind,
  )) {
    const [{ kind }] = same;
    const usual = USUAL_KEYS[kind] ?? kind.replace(/^[A-Z]+(?![a-z])|^./, (start) => start.toLowerCase());
    const [top, innerKey] = [topKey(usual, `${usual}Settings`), namer([])];
    for (const object of same) keys.set(object, same.length === 1 ? [top] : [top, innerKey(identifier(object.name))]);
  }
  return keys;
}

function valuesFiles(
  values: Values,
  secrets: SecretValues,
  { environments, includeSecrets }: ChartSettings,
): ChartFile[] {
  const confidential = includeSecrets && secrets.used;
  const comment = '# A key without a value here, as text or in base64, takes that of the live Secret.\n';
  const secretKeys = secrets.used && comment + toYaml(secrets.entries(confidential && !environments ? 0 : undefined));
  const fromFirst =
    environments && `# Where the environments differ, the default is that of the first one that has the field.\n`;
  return [
    {
      path: 'values.yaml',
      text: inSections(values.defaults, secretKeys, fromFirst),
      confidential: confidential && !environments,
    },
    ...(environments ?? []).map((environment, index) => ({
      path: valuesFileOf(environment),
      text: inSections(values.overlays[index] ?? {}, confidential && toYaml(secrets.entries(index))),
      confidential,
    })),
  ];
}

function inSections(values: JsonMap, last: string | false, comment = ''): string {
  const rank = (key: string) => (FIRST_KEYS.includes(key) ? FIRST_KEYS.indexOf(key) : FIRST_KEYS.length);
  const ordered = (value: unknown) =>
    isMap(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => rank(a) - rank(b))) : value;
  const sections = [
    ...Object.entries(values).map(([key, value]) => toYaml({ [key]: ordered(value) })),
    ...(last ? [last] : []),
  ];
  return comment + (isEmpty(sections) ? '{}\n' : sections.join('\n'));
}
