import type { Claim } from '../ownership/reason.js';
import type { ObjectRef, Release } from '../report/schema.js';
import { DEFAULT_SEVERITY, type Severity } from './finding-codes.js';

/** Why one of Helm's writes would fail. */
export type HelmFailure =
  /** `detail` is the server's own answer, and `fields` are those that it names. */
  | { cause: 'rejected'; detail: string; fields: string[] }
  | { cause: 'field-conflict'; manager: string; fields: string[] }
  /** The template sets a field that is the server's to set. */
  | { cause: 'server-field'; field: string }
  | { cause: 'replace-flags' };

/** The flags that get an object past a refusal with no harm done. */
export type WayThrough = 'exact' | 'recreate';

/** What was found about an object, as a code and data. `cli/prose` has the sentences. */
export type Fact =
  | { code: 'secret-overwrite'; replaced: string[]; removed: string[] }
  | { code: 'selector-merge'; service: ObjectRef; selector: Record<string, unknown>; way?: WayThrough | undefined }
  | { code: 'container-merge'; renamed: { from: string; to: string }[]; way?: WayThrough | undefined }
  | { code: 'crd-overwrite'; owner: string | undefined; lost: string[] }
  | {
      code: 'loses-adopted';
      by: 'drop' | 'hook' | 'cascade';
      /** Set when the object is another release's. */
      owner?: Partial<Release> | undefined;
      /** For a cascade, the objects that would go with this one. */
      victims?: ObjectRef[];
    }
  | { code: 'helm-fails'; failures: HelmFailure[]; way?: WayThrough | undefined }
  /** `complete` is false when part of what goes with the object cannot be read. */
  | { code: 'cascade'; contents: ObjectRef[] | 'volume'; complete: boolean }
  | { code: 'delete' }
  | { code: 'restart' }
  | { code: 'twin'; twins: ObjectRef[] }
  /** `owner` is a release, or a manager's title. Unless it `matches`, it has none of the rendered objects. */
  | { code: 'left-behind'; owner: Release | string; objects: ObjectRef[]; matches: boolean }
  | { code: 'contested'; claim: Claim; renewed: boolean }
  | { code: 'contested'; release: Release; asHook?: boolean }
  | { code: 'unguarded'; missing: GuardPart[] };

export type GuardPart = 'live' | 'manifest' | 'record';

export type Finding = Fact & { severity: Severity };

export function finding(fact: Fact): Finding {
  return { ...fact, severity: DEFAULT_SEVERITY[fact.code] };
}

export function refuses({ severity }: { severity: Severity }): boolean {
  return severity === 'refuse';
}
