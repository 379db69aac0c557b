import type { LiveObject, Located } from '../model/kubernetes.js';
import type { Rendered } from './objects.js';

/** A rendered object, and what the cluster has under its name. */
export interface Observed extends Located {
  /** The last copy, which is the one that Helm leaves live. */
  rendered: Rendered;
  copies: Rendered[];
  /** False when the server does not have its kind yet. */
  served: boolean;
  live: LiveObject | undefined;
  /** `live` has more than its metadata. */
  whole?: boolean;
}

export type Present = Observed & { live: LiveObject };

export function isPresent<T extends Observed>(object: T): object is T & Present {
  return object.live !== undefined;
}

export function isSkipped({ rendered }: Observed): boolean {
  return rendered.hook || rendered.generated;
}
