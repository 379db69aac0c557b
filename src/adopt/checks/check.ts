import type { Flag } from '../../helm/pflag.js';
import type { Located } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import type { CheckCode, Severity } from '../../util/findings.js';
import type { Wording } from '../../util/wording.js';
import type { AdoptionStep, DroppedStep } from '../plan/step.js';
import type { RunFacts } from './run-facts.js';

/** What a rule found. It may be less severe than the check's default. */
export type Found<D> = D & { severity?: Severity | undefined };

interface Rules<D> {
  /** Looks at each rendered object, and again when a write finds that the object has changed. */
  rendered(object: AdoptionStep, run: RunFacts): Found<D>[];
  /** Looks at each live object that Helm deletes because the render lacks it. */
  deleted(object: DroppedStep, run: RunFacts): Found<D>[];
  /** Looks at several objects together. Each finding names the object in whose report it stands. */
  release(run: RunFacts): [AdoptionStep | DroppedStep, Found<D>][];
}

/** One way past a refusal: a sentence, and the flags or commands to paste. */
export interface Advice {
  text: string;
  paste?: string[];
  /** It ends the refusal and does no harm, so `--allow` is not offered beside it. */
  harmless?: boolean;
}

/** The objects that share a remedy, and how this run spells flags and commands. */
export interface Refused extends Wording {
  objects: (Located & Pick<AdoptionStep, 'state' | 'reason'>)[];
  /** The flag once for each object. */
  each(flag: string, prefix?: string): string;
}

/** A finding. A new one takes a file here, a line each in `index.ts` and `util/findings.ts`, a test and a row of the manual. */
export interface Check<Code extends CheckCode = CheckCode, D = object> {
  code: Code;
  /** We refuse where our stamp lets a loss happen, where an adopted object would be lost, or where Helm would fail. */
  severity: Severity;
  rule: { [K in keyof Rules<D>]: Pick<Rules<D>, K> }[keyof Rules<D>] & Partial<Rules<D>>;
  message(details: D): string;
  remedy(details: D, refused: Refused): Advice[];
  /** What the planner tries for the command that ends a refusal: these flags, or our own deploy in the place of this route. */
  through?(details: D, object: ObjectRef): Flag[] | 'deploy' | undefined;
  /** When `--allow` makes sense, if that is not plain. */
  allowWhen?: string;
}
