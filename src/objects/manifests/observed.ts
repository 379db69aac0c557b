import { keyOf, type LiveObject, type Located, type PartialObject, type Whole } from '../kubernetes.js';
import type { Rendered } from './objects.js';

/** A rendered object, and what the cluster has under its name. */
export interface Observed extends Located {
  /** The last copy, which is the one that Helm leaves live. */
  rendered: Rendered;
  copies: Rendered[];
  /** False when the server does not have its kind yet. */
  served: boolean;
  live: PartialObject | undefined;
  /** The same object, where it was read whole. */
  whole?: LiveObject | undefined;
}

export type Present = Observed & { live: PartialObject };

export function isPresent<T extends Observed>(object: T): object is T & Present {
  return object.live !== undefined;
}

export function isSkipped({ rendered }: Observed): boolean {
  return rendered.hook || rendered.generated;
}

/** For `flatMap`: the object if it exists, and was read whole. */
export function wholeOf<T extends Observed>(object: T): (T & Whole)[] {
  return object.whole ? [{ ...object, live: object.whole }] : [];
}

/** A hook may have the name of another object of the render. */
export function documentKey(object: Observed): string {
  return `${object.rendered.hook} ${keyOf(object)}`;
}
