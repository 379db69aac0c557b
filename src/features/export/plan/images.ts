/** Gives each image one place in the values, however many containers run it. */

import { allContainers, podSpecOf } from '../../../authored/pod-spec.js';
import { groupBy } from '../../../model/collections.js';
import { asMap, asText, type JsonMap } from '../../../model/json.js';
import { identifier, namer } from './names.js';
import { Expression, toYaml, Verbatim } from './template.js';
import { type Each, present, type Values } from './values.js';
import type { Variant } from './variants.js';

export interface ImageUse {
  /** The path of the workload's values, and of the container's. */
  workload: string[];
  home: string[];
  container: string;
}

export interface Images {
  template(each: Each, use: ImageUse): Expression;
  /** Completes the values, once every template is made. */
  finish(): void;
  /** The named template that the others call, if they need one. */
  helper: string | undefined;
}

const IMAGE = /^(?<repository>.*?)(?::(?<tag>[^:/@]+))?(?:@(?<digest>.*))?$/;
const partsOf = (image: unknown) => IMAGE.exec(String(image))?.groups ?? {};
const programOf = (image: unknown) => identifier(partsOf(image).repository?.split('/').at(-1) ?? '');

/** As `helm create` has it: `image.repository` and `image.tag`. An image that several containers run stands at the top. */
export class SplitImages implements Images {
  private readonly repeated: Set<unknown>;
  private readonly isOnlyOne: boolean;
  helper: string | undefined;

  constructor(
    private readonly chart: string,
    private readonly values: Values,
    objects: Variant[],
  ) {
    const uses = objects.flatMap((object) =>
      allContainers(podSpecOf(object, object.manifest)).map(({ image }) => ({
        image,
        id: `${object.environment} ${image}`,
      })),
    );
    this.repeated = new Set(groupBy(uses, ({ id }) => id).flatMap((same) => (same.length > 1 ? [same[0].image] : [])));
    this.isOnlyOne = new Set([...this.repeated].map(programOf)).size === 1;
  }

  template(each: Each, { home }: ImageUse): Expression {
    const hasDigest = present(each).some((image) => partsOf(image).digest);
    const split = each.map((image) => {
      const { repository, tag = '', digest = '' } = partsOf(image);
      return image === undefined ? undefined : { repository, tag, ...(hasDigest && { digest }) };
    });
    const isShared = present(each).some((image) => this.repeated.has(image));
    const shared = isShared ? [this.isOnlyOne ? ['image'] : ['images', programOf(present(each)[0])]] : [];
    this.helper = `{{/*
An image's reference, from its repository, its tag and its digest.
*/}}
{{- define "${this.chart}.image" -}}
{{ .repository }}{{ with .tag }}:{{ . }}{{ end }}{{ with .digest }}@{{ . }}{{ end }}
{{- end -}}
`;
    return new Expression(
      `include "${this.chart}.image" ${this.values.put(split, ...shared, [...home, 'image'])} | quote`,
    );
  }

  finish(): void {}
}

/** `WORKLOAD.images.CONTAINER`, the names that programs rely on. A YAML anchor makes a repeated image stand once. */
export class ImagesByContainer implements Images {
  readonly helper = undefined;
  private readonly namers = new Map<string, (wish: string) => string>();
  private readonly uses: { holder: JsonMap; key: string; image: string }[] = [];

  constructor(private readonly values: Values) {}

  template(each: Each, { workload: [workload = ''], container }: ImageUse): Expression {
    const keyFor = this.namers.get(workload) ?? namer([]);
    this.namers.set(workload, keyFor);
    const key = keyFor(identifier(container));
    const value = this.values.put(each, [workload, 'images', key]);
    this.uses.push({ holder: asMap(asMap(this.values.defaults[workload]).images), key, image: asText(each[0]) ?? '' });
    return new Expression(`${value} | quote`);
  }

  finish(): void {
    const anchorFor = namer([]);
    for (const [first, ...others] of groupBy(this.uses, ({ image }) => image)) {
      if (others.length === 0) continue;
      const anchor = anchorFor(programOf(first.image));
      first.holder[first.key] = new Verbatim(`&${anchor} ${toYaml(first.image).trim()}`);
      for (const { holder, key } of others) holder[key] = new Verbatim(`*${anchor}`);
    }
  }
}
