/** Gives each image one place in the values, however many containers run it. */

import { imageNameOf, parseImage } from '../../../objects/workloads/images.js';
import { allContainers, podSpecOf } from '../../../objects/workloads/workloads.js';
import { groupBy } from '../../../util/collections.js';
import { identifier } from './names.js';
import { Expression } from './template.js';
import { type Each, present, type Values } from './values.js';
import type { Variant } from './variants.js';

const keyOfImage = (image: unknown) => identifier(imageNameOf(String(image)));

/** As `helm create` has it: `image.repository` and `image.tag`. An image that several containers run stands at the top. */
export class Images {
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
    this.isOnlyOne = new Set([...this.repeated].map(keyOfImage)).size === 1;
  }

  /** `home` is where the container's values stand. */
  template(each: Each, home: string[]): Expression {
    const hasDigest = present(each).some((image) => parseImage(String(image)).digest);
    const split = each.map((image) => {
      const { repository, tag, digest } = parseImage(String(image));
      return image === undefined ? undefined : { repository, tag, ...(hasDigest && { digest }) };
    });
    const isShared = present(each).some((image) => this.repeated.has(image));
    const shared = isShared ? [this.isOnlyOne ? ['image'] : ['images', keyOfImage(present(each)[0])]] : [];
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
}
