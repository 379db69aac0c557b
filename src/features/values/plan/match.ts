/** Which live object each rendered one stands for, also where their names differ. */

import { APP_LABELS, membersAround } from '../../../objects/apps/members.js';
import { isGenerated } from '../../../objects/generated.js';
import { isCrd, isNamespace, keyOf } from '../../../objects/kubernetes.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { metadataOf } from '../../../objects/typed.js';
import { isCopy } from '../../../objects/workloads/copies.js';
import { imageNameOf } from '../../../objects/workloads/images.js';
import { containersOf, isWorkload, podLabelsOf } from '../../../objects/workloads/workloads.js';
import { unique } from '../../../util/collections.js';
import { asMap, asText, isMap, type JsonMap, without } from '../../../util/json.js';
import type { ChartObject, LiveCopy } from './objects.js';
import { isBlank } from './settings.js';

export type Pairs = Map<ChartObject, LiveCopy>;

/** What an object is like, as sets that can be compared. */
interface Traits {
  fields: Set<string>;
  words: Set<string>;
  labels: Set<string>;
  /** What names the app: its programs, and the values of the usual labels. */
  identity: Set<string>;
  containers: Set<string>;
}

const LIKELY = 0.3;

export class Matcher {
  private readonly traits = new WeakMap<object, Traits>();
  private readonly apps = new Map<string, LiveCopy[]>();

  /** `live` grows as renders bring new kinds. */
  constructor(private readonly live: Map<string, LiveCopy>) {}

  /** `app` are the live objects around the matched ones. `earlier` holds a probe, whose markers hide names, to its pairs. */
  match(rendered: ChartObject[], earlier: Pairs = new Map()): { pairs: Pairs; app: LiveCopy[] } {
    const pairs: Pairs = new Map();
    const taken = new Set<LiveCopy>();
    const pair = (object: ChartObject, live: LiveCopy | undefined) =>
      live && !pairs.has(object) && !taken.has(live) && taken.add(live) && pairs.set(object, live);
    const bySlot = new Map([...earlier].map(([{ slot }, live]) => [slot, live]));
    for (const object of rendered) pair(object, this.live.get(keyOf(object)));
    for (const object of rendered) pair(object, bySlot.get(object.slot));

    const open = [...this.live.values()].filter((live) => !live.isTaken && !isGenerated(live, live.live.metadata));
    const pairAlike = (objects: ChartObject[], app: Set<LiveCopy>) => {
      const scored = objects
        .filter((object) => !pairs.has(object) && !isCrd(object) && !isNamespace(object))
        .flatMap((object) =>
          open
            .filter((live) => live.kind === object.kind && live.namespace === object.namespace && !taken.has(live))
            .map((live) => ({ object, live, score: this.likeness(object, live, app.has(live)) })),
        );
      for (const { object, live } of scored.filter(({ score }) => score >= LIKELY).sort((a, b) => b.score - a.score))
        pair(object, live);
    };
    pairAlike(rendered.filter(isWorkload), new Set());
    pairAlike(rendered, new Set(this.appOf([...taken], open)));
    // The chart may run the same program as another kind.
    const unpaired = rendered.filter((object) => isWorkload(object) && !pairs.has(object));
    const others = open.filter(
      (live) =>
        isWorkload(live) &&
        unpaired.some((object) => object.namespace === live.namespace && isCopy(object, object.content, live)),
    );
    return {
      pairs,
      app: unique([...others, ...this.appOf([...taken, ...others], open)]).filter((live) => !taken.has(live)),
    };
  }

  private appOf(seeds: LiveCopy[], open: LiveCopy[]): LiveCopy[] {
    const id = `${open.length} ${seeds.map(keyOf).sort()}`;
    // A chart's optional part, such as a cache, may share nothing with the rest but the start of its name.
    const namedAfter = (live: LiveCopy) =>
      isWorkload(live) && seeds.some((seed) => isWorkload(seed) && live.name.startsWith(`${seed.name}-`));
    const around = (known: LiveCopy[]) => [...known, ...membersAround(known, unique([...known, ...open]))];
    const app = this.apps.get(id) ?? around(unique([...seeds, ...open.filter(namedAfter)]));
    this.apps.set(id, app);
    return app;
  }

  /** Zero unless something ties the two together: all Services look much alike. */
  private likeness(object: ChartObject, live: LiveCopy, isInApp: boolean): number {
    const [a, b] = [this.traitsOf(object, object.content), this.traitsOf(live, asMap(live.written))];
    const [fields, words, identity] = [
      overlap(a.fields, b.fields),
      overlap(a.words, b.words),
      overlap(a.identity, b.identity),
    ];
    // In a whole cluster, some stranger shares a word with nearly any name.
    const sharesWords = live.namespace ? words > 0 : words >= 0.5;
    const isTied =
      isInApp ||
      identity > 0 ||
      (sharesWords && fields >= LIKELY) ||
      (overlap(a.containers, b.containers) > 0 && fields >= 0.5) ||
      (a.fields.size > 8 && fields > 0.85);
    return isTied
      ? fields +
          (words + identity + overlap(a.labels, b.labels) + overlap(a.containers, b.containers)) / 2 +
          (isInApp ? 0.2 : 0)
      : 0;
  }

  private traitsOf(ref: ObjectRef, content: JsonMap): Traits {
    const known = this.traits.get(content);
    if (known) return known;
    const labels = { ...podLabelsOf(ref, content), ...metadataOf(content).labels };
    const containers = isWorkload(ref) ? containersOf(ref, content) : [];
    const names = APP_LABELS.flatMap((key) => asText(labels[key]) ?? []);
    const traits = {
      fields: new Set(fieldsOf(without(content, ['metadata']), '')),
      words: new Set(ref.name.split(/[^a-z\d]+/i)),
      labels: new Set(Object.entries(labels).map(([key, value]) => `${key}=${value}`)),
      // Unrelated workloads share sidecars, so only the first container counts.
      identity: new Set([...names, ...containers.slice(0, 1).map(({ image }) => `image ${imageNameOf(image)}`)]),
      containers: new Set(containers.map(({ name }) => String(name))),
    };
    this.traits.set(content, traits);
    return traits;
  }
}

/** Each field that is set, once by its name and once with its value. */
function fieldsOf(value: unknown, shape: string): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, shape));
  if (isMap(value)) return Object.entries(value).flatMap(([key, field]) => fieldsOf(field, `${shape}.${key}`));
  return isBlank(value) ? [] : [shape, `${shape}=${value}`];
}

function overlap(a: Set<string>, b: Set<string>): number {
  const shared = [...a].filter((item) => b.has(item)).length;
  return shared / Math.max(1, a.size + b.size - shared);
}
