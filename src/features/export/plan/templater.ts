/** Makes one template from the variants of an object. What differs, and what people usually change, becomes a value. */

import { valuesAt } from '../../../objects/compare/path.js';
import { isCustomResource, isNamespace } from '../../../objects/kubernetes.js';
import { containersOf, hasPods, isRollingWorkload } from '../../../objects/workloads/workloads.js';
import { unique } from '../../../util/collections.js';
import { asList, dig, isMap, type JsonMap } from '../../../util/json.js';
import { type ChartScope, END, ifSet, inline, isPlainStructure, nameAction } from './actions.js';
import { hasUniqueNames, itemsOf } from './items.js';
import { identifier } from './names.js';
import { Expression, escapesFor, INDENT, Lines, linesKey, quoted, toYaml, withBlock } from './template.js';
import { type Each, fieldOf, isOptional, isSame, keysOf, present } from './values.js';
import type { Aligned } from './variants.js';

interface Place {
  /** The keys from the object's root, with dots between them. */
  path: string;
  /** The values of the object, or of the container that this place is in. */
  home: string[];
  /** The keys and the names of items since then, which name a value. */
  trail: string[];
}

/** The fields of built-in kinds whose namespace may be the release's. */
const NAMESPACE_FIELD =
  /^(?:metadata|subjects|(?:webhooks|spec\.conversion\.webhook)\.clientConfig\.service|spec\.claimRef)\.namespace$/;
const POD_SPEC = '^spec(?:\\.jobTemplate\\.spec)?(?:\\.template\\.spec)?';
const CONTAINER = new RegExp(`${POD_SPEC}\\.(?:initC|c)ontainers$`);
const VARIABLES = new RegExp(`${POD_SPEC}\\.(?:initC|c)ontainers\\.env$`);
const LABEL = /(?:\.labels|\.matchLabels|^spec\.selector)$/;
const HOST: Record<string, RegExp> = { Ingress: /^spec\.(?:rules\.host|tls\.hosts)$/, Route: /^spec\.host$/ };
/** By kind, the other fields that are values even where they do not differ. */
const USUAL: Record<string, RegExp> = {
  HorizontalPodAutoscaler: /^spec\.m(?:in|ax)Replicas$/,
  CronJob: /^spec\.schedule$/,
  Service: /^spec\.type$/,
  PersistentVolumeClaim: /^spec\.resources\.requests\.storage$/,
  HTTPRoute: /^spec\.hostnames$/,
  GRPCRoute: /^spec\.hostnames$/,
};
/** These keys would only make a value's name longer. */
const UNSAID = /^(?:spec|template|jobTemplate|metadata)$/;

export class Templater {
  /** The first container, whose values stand directly under the workload's key. */
  private readonly main: unknown;
  private readonly runsPods: boolean;

  constructor(
    private readonly object: Aligned,
    private readonly key: string[],
    private readonly scope: ChartScope,
    /** The lines that compute the pods' annotations from those in the values. */
    private readonly annotate: (fromValues: string) => string[],
  ) {
    const manifests = present(object.variants).map(({ manifest }) => manifest);
    this.runsPods = manifests.every((manifest) => hasPods(object, manifest));
    this.main = containersOf(object, manifests[0])[0]?.name;
  }

  template(manifests: Each<JsonMap>): JsonMap {
    return this.map(manifests, { path: '', home: this.key, trail: [] });
  }

  private node(each: Each, place: Place): unknown {
    const [{ kind }, { path }, found] = [this.object, place, present(each)];
    if (this.isReleaseNamespace(each, path)) return new Expression('.Release.Namespace | quote');
    if (this.runsPods && path === 'spec.replicas') return this.lift(each, place);
    if (USUAL[kind]?.test(path)) return this.lift(each, place);
    if (found.every(isMap)) return this.isLiftedWhole(each, place) ? this.lift(each, place) : this.map(each, place);
    if (found.every(Array.isArray)) return this.list(each, place) ?? this.lift(each, place);
    if (HOST[kind]?.test(path)) return this.host(each);
    if (!isSame(each)) return this.lift(each, place);
    const filled = this.scope.passwords.filling(quoted(String(found[0])), each);
    if (!filled) return found[0];
    // A file with a password is easier to edit in the values than on one line of a template.
    return String(found[0]).includes('\n') ? this.lift(each, place) : new Expression(filled + escapesFor(each));
  }

  private map(each: Each, place: Place, usual: Record<string, unknown> = {}): JsonMap {
    const isPodMetadata = place.path === 'spec.template.metadata' && isRollingWorkload(this.object);
    const own = isPodMetadata ? { annotations: this.podAnnotations(fieldOf(each, 'annotations')) } : usual;
    const keys = unique([...keysOf(each), ...Object.keys(own)]);
    const entries = keys.flatMap((key): [string, unknown][] => {
      if (Object.hasOwn(own, key)) return [[own[key] instanceof Lines ? linesKey(key) : key, own[key]]];
      const field = fieldOf(each, key);
      if (present(field).length === 0) return [[key, null]];
      const inner = this.into(place, key);
      if (
        !isOptional(field) &&
        !(present(field).some((value) => typeof value === 'object') && this.isLiftedWhole(field, inner))
      )
        return [[key, this.node(field, inner)]];
      return this.liftedEntry(key, field, inner);
    });
    return Object.fromEntries(entries);
  }

  private into({ path, home, trail }: Place, key: string): Place {
    const inner = path ? `${path}.${key}` : key;
    const isFree = /(?:^data|abels|annotations|^spec\.selector)$/.test(path);
    if (this.object.kind === 'PersistentVolumeClaim' && inner === 'spec.resources.requests.storage')
      return { path: inner, home, trail: ['size'] };
    return { path: inner, home, trail: inner === 'data' || (!isFree && UNSAID.test(key)) ? trail : [...trail, key] };
  }

  /** Whether the variants are too unlike for one template, so that the whole structure is a value. */
  private isLiftedWhole(each: Each, { path }: Place): boolean {
    const found = present(each);
    if (USUAL[this.object.kind]?.test(path)) return true;
    // With no key in common, some environment would render the map with nothing in it.
    if (found.every(isMap)) return !isSame(each) && keysOf(each).every((key) => isOptional(fieldOf(each, key)));
    return !found.every(Array.isArray) || !itemsOf(each, HOST[this.object.kind]?.test(path));
  }

  /** An entry whose whole value is in the values. Where only some environments have it, it is left out while unset. */
  private liftedEntry(key: string, each: Each, place: Place): [string, unknown][] {
    const value = this.put(each, place);
    const entry: [string, unknown] =
      isPlainStructure(each) &&
      !this.scope.passwords.filling(value, each) &&
      /^[a-z]\w{3,}$/.test(key) &&
      toYaml(key).trim() === key
        ? [linesKey(key), new Lines(`${key}:`, `  {{- toYaml ${value} | nindent ${INDENT}2 }}`)]
        : [key, this.inline(value, each)];
    if (!isOptional(each)) return [entry];
    return [[linesKey(`if ${key}`), new Lines(ifSet(value))], entry, [linesKey(`end ${key}`), END]];
  }

  private list(each: Each, place: Place): unknown[] | undefined {
    const isVariables = this.runsPods && VARIABLES.test(place.path);
    return itemsOf(each, isVariables || HOST[this.object.kind]?.test(place.path))?.flatMap(({ name, item }, _, all) => {
      if (present(item).length === 0) return [null];
      const isContainer = this.runsPods && CONTAINER.test(place.path);
      const isMain = name === this.main && place.path.endsWith('.containers');
      const step =
        all.length === 1 && /^\d+$/.test(name)
          ? []
          : [/^\d+$/.test(name) ? `item${Number(name) + 1}` : identifier(name)];
      const inner: Place = isContainer
        ? { path: place.path, home: isMain ? place.home : [...place.home, 'containers', identifier(name)], trail: [] }
        : { ...place, trail: isVariables ? ['envSources', name] : [...place.trail, ...step] };
      const own = item.map((value) => value ?? undefined);
      const values = fieldOf(own, 'value');
      if (isVariables && !/^\d+$/.test(name) && !isOptional(values)) {
        const variable = values.map((value, index) => (item[index] === null ? null : value));
        const value = this.scope.values.put(variable, [...place.home, 'env', name]);
        const entry = this.map(own, inner, { value: this.inline(value, variable) });
        return isOptional(item) ? [new Lines(ifSet(value)), entry, END] : [entry];
      }
      const template = isContainer ? this.container(own, inner) : this.node(own, inner);
      if (!isOptional(item)) return [template];
      const enabled = item.map((value) => (value === undefined ? undefined : value !== null));
      return [
        new Lines(`{{- if ${this.scope.values.put(enabled, [...inner.home, ...inner.trail, 'enabled'])} }}`),
        template,
        END,
      ];
    });
  }

  private container(each: Each, place: Place): JsonMap {
    const { values, images } = this.scope;
    const usual: Record<string, unknown> = {};
    const image = fieldOf(each, 'image');
    if (!isOptional(image)) usual.image = images.template(image, place.home);

    const lists = fieldOf(each, 'env').map((list) => (list === null ? [] : list));
    const names = unique(
      present(lists)
        .flatMap(asList)
        .map((variable) => String(dig(variable, 'name'))),
    );
    const variables = names.length > 0 && hasUniqueNames(lists) && this.list(lists, this.into(place, 'env'));
    const more = (map: string) => [
      `{{- range $name, $value := ${map} }}`,
      '- name: {{ $name | quote }}',
      '  value: {{ $value | quote }}',
      '{{- end }}',
    ];
    // The order of the variables is part of the pod template, so the live ones stand first, as they are.
    if (variables)
      usual.env = [
        ...variables,
        new Lines(...more(`omit ${values.map([...place.home, 'env'])} ${names.map(quoted).join(' ')}`)),
      ];
    else if (names.length === 0 && place.home === this.key)
      usual.env = new Lines(
        `{{- with ${values.map([...place.home, 'env'])} }}`,
        'env:',
        ...more('.').map((line) => `  ${line}`),
        '{{- end }}',
      );

    usual.resources = new Lines(
      ...withBlock('resources', values.put(orEmpty(fieldOf(each, 'resources')), [...place.home, 'resources'])),
    );
    return this.map(each, place, usual);
  }

  private podAnnotations(each: Each): Lines {
    const value = this.scope.values.put(orEmpty(each), [...this.key, 'podAnnotations']);
    const filled = this.scope.passwords.filling(value, each);
    return new Lines(...this.annotate(filled ? `(${filled} | fromJson)` : value));
  }

  private inline(value: string, each: Each): Expression {
    const filled = this.scope.passwords.filling(value, each);
    return filled ? new Expression(filled + escapesFor(each)) : inline(value, each);
  }

  /** A host stands once, however many rules and certificates name it. */
  private host(each: Each): Expression {
    const spec = present(this.object.variants)[0]?.manifest.spec;
    const hosts = unique(['rules.host', 'tls.hosts', 'host'].flatMap((path) => valuesAt(spec, path)));
    const label = identifier(String(present(each)[0]).replace('*', 'any').split('.')[0] ?? '');
    const whole = identifier(String(present(each)[0]).replace('*', 'any'));
    const wishes = [...(hosts.length === 1 ? [['host']] : []), ['hosts', label], ['hosts', whole]];
    return this.inline(this.scope.values.put(each, ...wishes.map((wish) => [...this.key, ...wish])), each);
  }

  private isReleaseNamespace(each: Each, path: string): boolean {
    const { object, scope } = this;
    if (!each.every((value, index) => value === undefined || value === scope.environments[index]?.namespace))
      return false;
    if (path === 'metadata.namespace' || (isNamespace(object) && path === 'metadata.name')) return true;
    if (object.kind === 'APIService' && path === 'spec.service.namespace') return true;
    return (!isCustomResource(object) && NAMESPACE_FIELD.test(path)) || (/namespace$/i.test(path) && !isSame(each));
  }

  private lift(each: Each, place: Place): Expression {
    const named = isSame(each) ? undefined : nameAction(each, this.scope);
    return this.inline(named ?? this.put(each, place), each);
  }

  private put(each: Each, { path, home, trail }: Place): string {
    const [last = 'value'] = trail.slice(-1);
    // A label that differs, such as the environment's name, stands on most objects and in their selectors.
    const shared = LABEL.test(path.slice(0, -last.length - 1)) && !present(each).some(isMap) ? [['labels', last]] : [];
    return this.scope.values.put(each, ...shared, [
      ...home,
      ...(trail.length > 0 ? trail : [path.split('.').at(-1) ?? last]),
    ]);
  }
}

const orEmpty = (each: Each): Each => each.map((value) => (value === null ? {} : value));
