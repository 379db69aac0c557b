/** What a chart's files say about the names of its values. Only a render tells what a value does. */

import { tryParseYaml } from '../../../objects/manifests/head.js';
import { asList, asMap, asText, dig, type JsonMap, tryParseJson } from '../../../util/json.js';
import type { KeyPath } from './settings.js';

/** The unpacked chart's texts, by their path inside it. */
export type ChartFiles = Map<string, string>;

/** A value that the schema or a template names, and that `values.yaml` may lack. */
export interface Declared {
  path: KeyPath;
  type?: string | undefined;
  choices?: unknown[] | undefined;
  /** A template may loop this many times, which a marker would make nearly a million. */
  isCount?: boolean | undefined;
}

const REFERENCE = /\.Values((?:\.\w+)+)/g;
const DEEPEST = 8;

const ACTION = /\{\{(?!-?\s*\/\*)[\s\S]*?\}\}/g;

/** An error message or a comment may name a value that does not exist. */
function referencesIn(text: string): KeyPath[] {
  const code = (text.match(ACTION) ?? []).join('\n').replace(/"(?:\\.|[^"\\\n])*"/g, '');
  return [...code.matchAll(REFERENCE)].map(([, path = '']) => path.slice(1).split('.'));
}

const COMPARISON = /\b(?:eq|ne|has|mustHas)\s+((?:[^(){}]|\((?:[^(){}]|\([^(){}]*\))*\))*)/g;

/** A value that a template compares with a word is a switch, and that word is one of its choices. */
function comparisonsIn(text: string): Declared[] {
  return [...text.matchAll(COMPARISON)].flatMap(([, operands = '']) => {
    const [only, other] = [...operands.matchAll(REFERENCE)];
    const choices = [...operands.matchAll(/"([\w.-]+)"/g)].map(([, word]) => word);
    return only?.[1] && !other && choices.length > 0 ? [{ path: only[1].slice(1).split('.'), choices }] : [];
  });
}

const under = (prefix: KeyPath, path: KeyPath) => (path[0] === 'global' ? path : [...prefix, ...path]);

export class ChartSources {
  /** Each chart's folder, with the key of its values, and its path as Helm writes it in an error. */
  private readonly charts: { folder: string; prefix: KeyPath; spelled: string }[];

  constructor(private readonly files: ChartFiles) {
    this.charts = this.chartsIn('', [], String(this.metadataOf('').name));
  }

  declared(): Declared[] {
    return this.charts.flatMap(({ folder, prefix }) => {
      const schema = tryParseJson(this.files.get(`${folder}values.schema.json`) ?? '');
      const templates = [...this.files].filter(([path]) => path.startsWith(`${folder}templates/`));
      const loops = templates.some(([, text]) => /\{\{[^}]*\b(?:until|untilStep|seq) /.test(text));
      const isCount = (path: KeyPath) => loops && /replica|shard|count$|nodes$|instances$/i.test(path.at(-1) ?? '');
      const found = [
        ...inSchema(schema, schema, []),
        ...templates.flatMap(([, text]) => [...referencesIn(text).map((path) => ({ path })), ...comparisonsIn(text)]),
      ];
      return found.map((one) => ({ ...one, path: under(prefix, one.path), isCount: isCount(one.path) }));
    });
  }

  /** The values named on each line at which one of Helm's errors points, the innermost first, and on the lines above it. */
  referencesAt(error: string): KeyPath[][] {
    const places = [...error.matchAll(/([\w./-]+?)\/(templates\/[^\s:]+):(\d+)/g)].reverse();
    return places.flatMap(([, spelled, file, number]) => {
      const chart = this.charts.find((one) => one.spelled === spelled);
      const lines = (chart && this.files.get(chart.folder + file)?.split('\n')) ?? [];
      return lines
        .slice(Math.max(0, Number(number) - DEEPEST), Number(number))
        .reverse()
        .map((text) => referencesIn(text).map((path) => under(chart?.prefix ?? [], path)));
    });
  }

  /** All the values that the templates in one of Helm's errors name. */
  referencesAround(error: string): KeyPath[] {
    return [...error.matchAll(/([\w./-]+?)\/(templates\/[^\s:]+)/g)].flatMap(([, spelled, file]) => {
      const chart = this.charts.find((one) => one.spelled === spelled);
      return chart
        ? referencesIn(this.files.get(chart.folder + file) ?? '').map((path) => under(chart.prefix, path))
        : [];
    });
  }

  private metadataOf(folder: string): JsonMap {
    return asMap(tryParseYaml(this.files.get(`${folder}Chart.yaml`) ?? ''));
  }

  private chartsIn(folder: string, prefix: KeyPath, spelled: string): ChartSources['charts'] {
    const dependencies = asList(this.metadataOf(folder).dependencies).map(asMap);
    const folders = [...this.files.keys()]
      .filter((path) => path.startsWith(folder) && /^charts\/[^/]+\/Chart\.yaml$/.test(path.slice(folder.length)))
      .map((path) => path.slice(0, -'Chart.yaml'.length));
    const inner = folders.flatMap((subchart) => {
      const { name, type } = this.metadataOf(subchart);
      const aliases = dependencies.filter((one) => one.name === name).map(({ alias }) => String(alias ?? name));
      // A library's templates run with the values of the chart that calls them.
      return (aliases.length > 0 ? aliases : [String(name)]).flatMap((alias) =>
        this.chartsIn(subchart, type === 'library' ? prefix : [...prefix, alias], `${spelled}/charts/${alias}`),
      );
    });
    return [{ folder, prefix, spelled }, ...inner];
  }
}

function inSchema(root: unknown, given: unknown, path: KeyPath): Declared[] {
  const reference = asText(dig(given, '$ref'));
  const node = asMap(reference?.startsWith('#/') ? dig(root, ...reference.slice(2).split('/')) : given);
  if (node.$ref && node !== given && path.length === 0) return inSchema(root, node, path);
  const types = [node.type].flat().filter((name) => name && name !== 'null');
  const type = types.includes('integer') ? 'integer' : types[0];
  const own = { path, type: asText(type), choices: Array.isArray(node.enum) ? node.enum : undefined };
  const properties = path.length < DEEPEST ? Object.entries(asMap(node.properties)) : [];
  return [
    ...(path.length > 0 ? [own] : []),
    ...properties.flatMap(([key, inner]) => inSchema(root, inner, [...path, key])),
  ];
}
