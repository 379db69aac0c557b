/** Renders the chart under some values, and compares the result with what is live. */

import { availableParallelism } from 'node:os';
import { isCrd, keyOf } from '../../objects/kubernetes.js';
import { tryParseYaml } from '../../objects/manifests/head.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import { hasRepeatedKey } from '../../objects/manifests/parse.js';
import { limiter } from '../../system/async.js';
import type { RunContext } from '../../system/context.js';
import { messageOf } from '../../util/errors.js';
import { asMap, type JsonMap } from '../../util/json.js';
import { count } from '../../util/text.js';
import type { Copy, LocalChart, Printed } from './chart.js';
import type { LiveObjects } from './live.js';
import type { RenderFailure } from './plan/blame.js';
import type { Comparison } from './plan/distance.js';
import { type Gap, gapsBetween } from './plan/gaps.js';
import { Matcher, type Pairs } from './plan/match.js';
import { type ChartObject, comparable, type LiveCopy } from './plan/objects.js';

export interface Trial extends Comparison {
  seenValues(): JsonMap;
  /** The rendered objects that have a key twice. Helm 3 keeps the last, and stricter readers fail. */
  repeatedKeys(): number;
}

export class Renderer {
  private readonly matcher: Matcher;
  /** Most documents are the same from one render to the next. */
  private readonly contents = new Map<string, JsonMap>();
  private readonly gaps = new WeakMap<JsonMap, Map<LiveCopy, Gap[]>>();
  private readonly repeats = new Map<string, boolean>();
  private readonly limit = limiter(availableParallelism());

  constructor(
    readonly chart: LocalChart,
    readonly live: LiveObjects,
    private readonly context: RunContext,
  ) {
    this.matcher = new Matcher(live.byKey);
  }

  /** Under --debug, says what the search does. It is given the names of values, and never a value. */
  debug(doing: string): void {
    this.context.debug?.(`after ${count(this.chart.renders, 'render')}, the search ${doing}`);
  }

  async trial(values: JsonMap): Promise<Trial | RenderFailure> {
    const result = await this.render(values, 'checked');
    if ('error' in result) return result;
    const { objects, seenValues } = result;
    const { pairs, app } = this.matcher.match(objects);
    const all = [...pairs].flatMap(([{ content }, live]) => {
      const known = this.gaps.get(content) ?? new Map<LiveCopy, Gap[]>();
      const found = known.get(live) ?? gapsBetween(content, live);
      this.gaps.set(content, known.set(live, found));
      return found;
    });
    const repeatedKeys = () => objects.filter((object) => !isCrd(object) && this.repeatsKey(object.text)).length;
    const [gaps = [], protections = []] = [false, true].map((is) =>
      all.filter(({ type }) => (type === 'protection') === is),
    );
    return { objects, pairs, gaps, protections, unrendered: app, seenValues, repeatedKeys };
  }

  async probe(values: JsonMap, earlier: Pairs): Promise<{ objects: ChartObject[]; pairs: Pairs } | RenderFailure> {
    const result = await this.render(values, 'unchecked');
    return 'error' in result
      ? result
      : { objects: result.objects, pairs: this.matcher.match(result.objects, earlier).pairs };
  }

  private async render(values: JsonMap, copy: Copy): Promise<(Printed & { objects: ChartObject[] }) | RenderFailure> {
    const result = await this.limit(() => this.chart.render(values, copy));
    this.context.progress(`Searching for values: ${count(this.chart.renders, 'render')}`, true);
    if ('error' in result) return result;
    let rendered: Rendered[];
    try {
      rendered = readObjects({ file: 'the render', text: result.manifests }, { trusted: true }).filter(
        ({ hook, generated }) => !hook && !generated,
      );
    } catch (error) {
      return { error: messageOf(error), output: result.manifests };
    }
    const places = new Map<string, number>();
    const objects: ChartObject[] = [];
    for (const object of rendered) {
      const ref = await this.live.locate(object, copy === 'unchecked');
      const { text } = object.document;
      const template = `${/^# Source: (.*)/m.exec(text)?.[1]} ${ref.kind}`;
      places.set(template, (places.get(template) ?? 0) + 1);
      const id = object.inList ? keyOf(ref) + text : text;
      const content =
        this.contents.get(id) ?? comparable(ref, asMap(object.inList ? object.content() : tryParseYaml(text)));
      this.contents.set(id, content);
      objects.push({ ...ref, slot: `${template} ${places.get(template)}`, text, content });
    }
    return { ...result, objects };
  }

  private repeatsKey(text: string): boolean {
    const repeats = this.repeats.get(text) ?? hasRepeatedKey(text);
    this.repeats.set(text, repeats);
    return repeats;
  }
}
