import { allContainers, podSpecOf, valuesAt } from '../../../authored/pod-spec.js';
import { asMap, asText, isEmpty, isMap, type JsonMap } from '../../../model/json.js';
import { isCustomResource, isSecret } from '../../../model/kubernetes.js';
import type { ObjectRef } from '../../../model/refs.js';
import { SecretValues } from './secrets.js';
import { Expression, toTemplate, toYaml } from './template.js';

export interface ChartSettings {
  name: string;
  /** The namespace that becomes `.Release.Namespace`. */
  namespace: string;
  includeSecrets: boolean;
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

/** The maps of built-in kinds whose `namespace` points at another object. */
const NAMESPACED_REFERENCES = [
  'subjects',
  'webhooks.clientConfig.service',
  'spec.conversion.webhook.clientConfig.service',
  'spec.claimRef',
];
const MAX_FILE_NAME = 200;

export function buildChart<T extends ObjectRef & { manifest: JsonMap }>(
  objects: T[],
  options: ChartSettings,
): Chart<T> {
  const secrets = new SecretValues(options.name, options.includeSecrets);
  const workloads: JsonMap = {};
  const valuesKey = namer(['global', 'secrets', 'secretsBase64']);
  const fileName = namer([], '-');
  const templates: ChartFile[] = [];

  const filed = objects.map((object) => {
    const manifest = structuredClone(object.manifest);
    useReleaseNamespace(object, manifest, options.namespace);
    if (isSecret(object) && isMap(manifest.data)) {
      const id = object.namespace === options.namespace ? object.name : `${object.namespace}/${object.name}`;
      manifest.data = secrets.template(id, manifest.data);
    }
    if (podSpecOf(object, manifest)) {
      const key = valuesKey(identifier(object.name), identifier(`${object.name}-${object.kind}`));
      workloads[key] = extractValues(object, manifest, `.Values.${key}`);
    }
    const base = `${object.kind}-${object.name}`.toLowerCase().replace(/[^a-z\d.]+/g, '-');
    const file = `templates/${fileName(base.slice(0, MAX_FILE_NAME))}.yaml`;
    templates.push({ path: file, text: toTemplate(manifest) });
    return { ...object, file };
  });

  const description = 'Exported from live objects';
  const files = [
    { path: 'Chart.yaml', text: toYaml({ apiVersion: 'v2', name: options.name, description, version: '0.1.0' }) },
    { path: 'values.yaml', text: valuesFile(workloads, secrets), confidential: options.includeSecrets && secrets.used },
    ...(secrets.used ? [{ path: 'templates/_helpers.tpl', text: secrets.helper }] : []),
    ...templates,
  ];
  return { files, objects: filed };
}

/** A folder's name as one that serves for the chart and for a release. Empty when nothing of it is usable. */
export function chartNameFor(folder: string): string {
  const name = folder.toLowerCase().replace(/[^a-z\d]+/g, '-');
  return name.slice(0, 53).replace(/^-|-$/g, '');
}

function useReleaseNamespace(ref: ObjectRef, manifest: JsonMap, namespace: string): void {
  const expression = new Expression('.Release.Namespace | quote');
  const references = ref.kind === 'APIService' ? ['spec.service'] : isCustomResource(ref) ? [] : NAMESPACED_REFERENCES;
  for (const holder of ['metadata', ...references].flatMap((path) => valuesAt(manifest, path)).filter(isMap)) {
    if (holder.namespace === namespace) holder.namespace = expression;
  }
  if (ref.apiVersion === 'v1' && ref.kind === 'Namespace' && ref.name === namespace) {
    asMap(manifest.metadata).name = expression;
  }
}

/** Moves a workload's replica count and images out of its manifest, and returns them. */
function extractValues(ref: ObjectRef, manifest: JsonMap, path: string): JsonMap {
  const spec = asMap(manifest.spec);
  const { replicas } = spec;
  if (typeof replicas === 'number') spec.replicas = new Expression(`${path}.replicas`);
  const images: JsonMap = {};
  const imageKey = namer([]);
  for (const container of allContainers(podSpecOf(ref, manifest)).filter(({ image }) => asText(image))) {
    const key = imageKey(identifier(asText(container.name) ?? 'main'));
    images[key] = container.image;
    container.image = new Expression(`${path}.images.${key} | quote`);
  }
  return { ...(typeof replicas === 'number' && { replicas }), images };
}

function valuesFile(workloads: JsonMap, secrets: SecretValues): string {
  const sections = Object.entries(workloads).map(([key, values]) => toYaml({ [key]: values }));
  if (secrets.used) {
    const comment = '# A key without a value here, as text or in base64, takes that of the live Secret.\n';
    sections.push(comment + toYaml(secrets.values));
  }
  return isEmpty(sections) ? '{}\n' : sections.join('\n');
}

/** In camel case, as Helm's conventions ask, and so that a template can write it after a dot. */
function identifier(name: string): string {
  const camel = name.replace(/[^a-z\d]+(.?)/gi, (_, letter: string) => letter.toUpperCase());
  return /^[a-z]/.test(camel) ? camel : `_${camel}`;
}

/** Gives out each name once: the first of the wishes that is free, or else the last with a number. */
function namer(reserved: string[], separator = ''): (...wishes: string[]) => string {
  const taken = new Set(reserved);
  return (...wishes) => {
    let name = wishes.find((wish) => !taken.has(wish));
    for (let number = 2; name === undefined || taken.has(name); number++)
      name = `${wishes.at(-1)}${separator}${number}`;
    taken.add(name);
    return name;
  };
}
