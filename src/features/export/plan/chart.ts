import { groupOf, isCrd, isSecret, refOf } from '../../../objects/kubernetes.js';
import type { Secrecy } from '../../../objects/secrets/secrecy.js';
import { hasPods } from '../../../objects/workloads/workloads.js';
import { groupBy } from '../../../util/collections.js';
import { asMap, isEmpty, isMap, without } from '../../../util/json.js';
import { type ChartScope, nameAction } from './actions.js';
import { Checksums } from './checksums.js';
import type { ExistingChart } from './existing.js';
import { definesIn, definesOf, keysUnder, NO_CHART } from './existing.js';
import { Images } from './images.js';
import type { ChartFile } from './items.js';
import { identifier, namer } from './names.js';
import { Passwords } from './passwords.js';
import { requiredValues } from './required.js';
import { missingSecrets } from './secret-helpers.js';
import { SecretValues } from './secrets.js';
import { holdsState, kept } from './state.js';
import { linesKey, quoted, toTemplate, toYaml } from './template.js';
import { Templater } from './templater.js';
import { isSame, present, Values } from './values.js';
import { valuesFileOf, valuesFiles } from './values-files.js';
import { type Aligned, alignVariants, type Environment, type Variant } from './variants.js';

export interface ChartSettings {
  name: string;
  /** The namespace that becomes `.Release.Namespace`. */
  namespace: string;
  /** Each gets a values file, and has a namespace of its own. */
  environments?: Environment[] | undefined;
  includeSecrets: boolean;
  /** It has learnt the objects, and any other Secrets that the run has read. */
  secrecy: Secrecy;
  /** The chart to add to. Its files and values keep their names, and what it has is not given again. */
  existing?: ExistingChart | undefined;
}

export interface Chart<T> {
  files: ChartFile[];
  objects: (T & { file: string })[];
  /** Some of them hold passwords, though they are no Secrets. */
  hasPasswords: boolean;
  /** Patterns for the lines that hold those. */
  passwordLines: string[];
}

export const DESCRIPTION = 'Exported from live objects';
const MAX_FILE_NAME = 200;
const RESERVED =
  'global secrets secretsBase64 missingSecrets passwords livePasswords environment image images labels namePrefix nameSuffix'.split(
    ' ',
  );
/** The keys that charts usually have for these kinds. */
const USUAL_KEYS: Record<string, string> = {
  ConfigMap: 'config',
  HorizontalPodAutoscaler: 'autoscaling',
  PersistentVolumeClaim: 'persistence',
  HTTPRoute: 'httpRoute',
  GRPCRoute: 'grpcRoute',
};

export function buildChart<T extends Variant>(objects: T[], settings: ChartSettings): Chart<T> {
  const { name, existing = NO_CHART, environments = [{ name: '', namespace: settings.namespace }] } = settings;
  const { aligned, affixes } = alignVariants(objects, environments);
  const values = new Values(environments.length, existing.values);
  const images = new Images(name, values, objects);
  const passwords = new Passwords(name, values, environments, settings.secrecy, existing);
  const scope: ChartScope = { values, images, passwords, environments, affixes, names: [] };
  const secrets = new SecretValues(name, values);
  const keys = valueKeys(aligned, keysUnder(existing));
  const fileName = namer(
    [...existing.files.keys()].map((path) => path.replace(/^.*\/|\.[^./]*$/g, '').toLowerCase()),
    '-',
  );
  const secretId = namer([...keysUnder(existing, 'secrets'), ...keysUnder(existing, 'secretsBase64')], '-');
  const files = new Map<Aligned, string>();
  const templateOf = new Map<unknown, Aligned>(
    aligned.flatMap((object) => object.variants.map((one) => [one, object])),
  );
  for (const object of aligned) {
    passwords.takeFrom(object, keys.get(object) ?? []);
    const base = `${object.kind}-${object.name}`.toLowerCase().replace(/[^a-z\d.]+/g, '-');
    files.set(object, `${fileName(base.slice(0, MAX_FILE_NAME))}.yaml`);
    const each = object.variants.map((variant) => variant?.name);
    if (!isSame(each))
      scope.names.push({
        each,
        action: nameAction(each, scope) ?? values.put(each, [...(keys.get(object) ?? []), 'name']),
      });
  }
  const checksums = new Checksums(name, scope, new Map([...templatesOf(existing, environments), ...files]));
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
    // The live object has the only copy of its passwords.
    const keeps = passwords.has(object) || present(object.variants).some(holdsState);
    const manifests = object.variants.map(
      (one) => one && without(keeps ? kept(one.manifest) : one.manifest, isSecret(one) ? ['data'] : []),
    );
    const annotate = (fromValues: string) => checksums.annotations(object, key, fromValues);
    const template = new Templater(object, key, scope, annotate).template(manifests);
    if (isSecret(object) && present(object.variants).some(({ manifest }) => isMap(manifest.data))) {
      const each = object.variants.map((one) => one?.name);
      const isOwn = object.variants.every((one, index) => !one || one.namespace === environments[index]?.namespace);
      const wish = `${isOwn ? '' : `${object.namespace}/`}${isSame(each) ? first?.name : object.name}`;
      const id = secretId(wish);
      const liveName = isSame(each) ? (id === wish ? undefined : quoted(first?.name ?? '')) : nameAction(each, scope);
      const data = object.variants.map((one) => one && asMap(one.manifest.data));
      template.data = secrets.template(id, data, key, liveName);
      asMap(asMap(template.metadata).annotations)[linesKey('given')] = secrets.annotation(id, data, liveName);
    }
    if (passwords.has(object)) asMap(template.metadata)[linesKey('passwords')] = passwords.guard(object, key);
    const text = toTemplate(template);
    return {
      object,
      path: `templates/${files.get(object)}`,
      text: enabled ? `{{- if ${enabled} }}\n${text}{{- end }}\n` : text,
    };
  });

  const defines = definesOf(existing);
  const lacking = (...texts: (string | false | undefined)[]) =>
    texts.filter((text) => text && !defines.includes(definesIn(text)[0] ?? '')).join('\n');
  const helpers = lacking(images.helper, checksums.helper, ...secrets.helpers, passwords.helper());
  const missing = lacking((secrets.used || passwords.used) && missingSecrets(name));
  // Where environments differ only in what some lack, no value would be missed without their file.
  if (values.required.length === 0 && !values.overlays.every(isEmpty))
    values.put(
      environments.map((one) => one.name),
      ['environment'],
    );
  const support = (base: string, extension: string, text: string | false) =>
    text ? [{ path: `templates/${fileName(base)}.${extension}`, text }] : [];
  const fileOf = new Map<unknown, string>(templates.map(({ object, path }) => [object, path]));
  return {
    files: [
      {
        path: 'Chart.yaml',
        text: toYaml({ apiVersion: 'v2', name, description: DESCRIPTION, version: '0.1.0' }),
      },
      ...valuesFiles(values, secrets, passwords, settings),
      ...support(
        'zz-required-values',
        'yaml',
        values.required.length > 0 && requiredValues(values.required, environments.map(valuesFileOf)),
      ),
      ...support('00-missing-secrets', 'yaml', missing),
      ...support('_helpers', 'tpl', helpers),
      ...templates.map(({ path, text }) => ({ path, text })),
    ],
    objects: objects.map((object) => ({ ...object, file: fileOf.get(templateOf.get(object)) ?? '' })),
    hasPasswords: passwords.used,
    passwordLines: [...passwords.lines],
  };
}

/** The ConfigMaps and Secrets that the chart has already, so that a change of theirs rolls a new workload too. */
function templatesOf({ configuration }: ExistingChart, environments: Environment[]): [Aligned, string][] {
  return groupBy(configuration, ({ file }) => file).map((same) => [
    {
      ...refOf(same[0]),
      variants: environments.map((_, index) => same.find(({ environment }) => environment === index)),
    },
    same[0].file,
  ]);
}

/** A workload's values stand under its name. Those of another object stand under its kind, and its name if it needs one. */
function valueKeys(objects: Aligned[], taken: string[]): Map<Aligned, string[]> {
  const topKey = namer([...RESERVED, ...taken]);
  const keys = new Map<Aligned, string[]>();
  for (const object of objects) {
    if (present(object.variants).some(({ manifest }) => hasPods(object, manifest)))
      keys.set(object, [topKey(identifier(object.name), identifier(`${object.name}-${object.kind}`))]);
  }
  for (const same of groupBy(
    objects.filter((object) => !keys.has(object)),
    ({ kind }) => kind,
  )) {
    const [{ kind }] = same;
    const usual = USUAL_KEYS[kind] ?? kind.replace(/^[A-Z]+(?![a-z])|^./, (start) => start.toLowerCase());
    if (taken.includes(usual)) {
      for (const object of same) keys.set(object, [topKey(identifier(`${object.name}-${usual}`))]);
      continue;
    }
    const [top, innerKey] = [topKey(usual, `${usual}Settings`), namer([])];
    for (const object of same) keys.set(object, same.length === 1 ? [top] : [top, innerKey(identifier(object.name))]);
  }
  return keys;
}
