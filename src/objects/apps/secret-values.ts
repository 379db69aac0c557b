/** The secret values of an object, and what kind of text each is. */

import { isUtf8 } from 'node:buffer';
import { X509Certificate } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { compareSync, getRounds } from 'bcryptjs';
import { asMap, type JsonMap } from '../../util/json.js';
import { contentOf } from '../compare/normalise.js';
import { isSecret } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { passwordsInText } from '../secrets/password-text.js';
import { passwordsIn } from '../secrets/passwords.js';
import { type DataOf, filesOf, type Setting, variablesOf } from '../workloads/sources.js';
import { allContainers, podSpecOf } from '../workloads/workloads.js';

export interface SecretValue {
  /** Undefined where it comes from a Secret that is not known. */
  value: string | undefined;
  /** The Secret and the key that a pod takes it from. */
  source?: string;
}

/** A Secret's values by their keys: as text, or else in base64. It takes `contentOf` the Secret. */
export function dataOf(content: JsonMap | undefined): Map<string, string> {
  return new Map(
    Object.entries(asMap(content?.data)).map(([key, encoded]) => {
      const bytes = Buffer.from(String(encoded ?? ''), 'base64');
      return [key, isUtf8(bytes) ? bytes.toString() : String(encoded)];
    }),
  );
}

/** By their key or place: the values of a Secret, or the passwords that stand in another object. */
export function ownValues(ref: ObjectRef, object: JsonMap | undefined): Map<string, string> {
  if (!object) return new Map();
  if (isSecret(ref)) return dataOf(contentOf(ref, object));
  return new Map(passwordsIn(ref, object).map(({ place, value }) => [place, value]));
}

/** What a workload's containers take from Secrets, as variables and as files. */
export function valuesFromSecrets(
  ref: ObjectRef,
  workload: JsonMap,
  secretNamed: (name: string) => Map<string, string> | undefined,
): Map<string, SecretValue> {
  const pod = podSpecOf(ref, workload);
  const dataOfSource: DataOf = ({ kind, name }) => (kind === 'Secret' ? secretNamed(name) : undefined);
  const entries = allContainers(pod).flatMap((container) => {
    const variables = new Map(variablesOf(container, dataOfSource).map((variable) => [variable.name, variable]));
    const named = (what: string, settings: Setting[]) =>
      settings.flatMap(({ name, value, from }): [string, SecretValue][] =>
        from?.kind === 'Secret'
          ? [[`the ${what} ${name} of container "${container.name}"`, { value, source: `${from.name}/${from.key}` }]]
          : [],
      );
    return [...named('variable', [...variables.values()]), ...named('file', filesOf(container, pod, dataOfSource))];
  });
  return new Map(entries);
}

/** It is a file of settings, which may hold a password among them, and no secret as a whole. */
export function isSettings(value: string): boolean {
  return (
    !value.trimStart().startsWith('-----') && /^\s*(?:\{|<\w|[\w.-]+(?::(?: |$)| ?= ?[^=\s]|(?: \S+)? \{))/m.test(value)
  );
}

export function passwordsOf(text: string): string[] {
  return passwordsInText(text).map(({ value }) => value);
}

const TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\S*(?: [-+]\d{4} \w+)?(?: m=\S+)?/g;
const BCRYPT = /\$2[aby]?\$\d\d\$[./A-Za-z\d]{53}/g;

/** The lines that say something: no comment, and no time of the render. */
function linesOf(value: string): string[] {
  const lines = value.replace(TIME, '').split('\n');
  return isSettings(value) ? lines.filter((line) => !/^\s*(?:#|$)/.test(line)) : [lines.join('\n')];
}

/** The next value says all that the old one did. */
function saysAllOf(next: string, old: string): boolean {
  const kept = new Set(linesOf(next));
  return linesOf(old).every((line) => kept.has(line));
}

/** Two renders that differ only by the clock, the salt of a hash or a certificate among settings have drawn no new password. */
export function isSameDraw(one: string, other: string): boolean {
  const lasting = (value: string) =>
    linesOf((isSettings(value) && CERTIFICATE.test(value) ? value.replace(PEM, '') : value).replace(BCRYPT, ''));
  return isDeepStrictEqual(lasting(one), lasting(other));
}

/** Plain, or in base64 as in a kubeconfig. */
const CERTIFICATE = /-----BEGIN CERTIFICATE|LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS/;
const PEM = /-----BEGIN[^-]*-----[^-]*-----END[^-]*-----|LS0tLS1CRUdJTi[\w+/=]+/g;

export function hasHash(value: string): boolean {
  return value.search(BCRYPT) !== -1;
}

/** Whether two values differ only by the salts of their hashes, each of which is of one of these passwords. */
export function isRehashed({ live, next = '' }: ValueChange, passwords: string[]): boolean {
  const [old, fresh] = [live, next].map((value): string[] => value.match(BCRYPT) ?? []);
  const isOfSame = (hash: string, index: number) =>
    // Each step of the cost doubles the time.
    [hash, fresh?.[index] ?? ''].every((one) => getRounds(one) <= 12) &&
    passwords.some((password) => compareSync(password, fresh?.[index] ?? '') && compareSync(password, hash));
  return hasHash(live) && old?.length === fresh?.length && isSameDraw(live, next) && Boolean(old?.every(isOfSame));
}

function certificateIn(value: string): X509Certificate | undefined {
  try {
    return value.startsWith('-----BEGIN CERTIFICATE') ? new X509Certificate(value) : undefined;
  } catch {
    return undefined;
  }
}

export interface ValueChange {
  live: string;
  next: string | undefined;
}

/**
 * Whether a value is a certificate that the chart has made anew, or the key beside one. `isHelms` says that an earlier
 * render made the live one. Of any other, the new one must have the subject and the issuer, and not be the older.
 */
export function isRegenerated(one: ValueChange, siblings: ValueChange[], isHelms: boolean): boolean {
  const isRenewal = ({ live, next = '' }: ValueChange) => {
    const [old, fresh] = [certificateIn(live), certificateIn(next)];
    if (!old || !fresh || isHelms) return Boolean(old && fresh);
    const isLater = Date.parse(fresh.validFrom) >= Date.parse(old.validFrom);
    return old.subject === fresh.subject && old.issuer === fresh.issuer && isLater;
  };
  const isKey = (value = '') => /^-----BEGIN [A-Z ]*PRIVATE KEY/.test(value);
  return isKey(one.live) && isKey(one.next) ? siblings.some(isRenewal) : isRenewal(one);
}

/** Those that lose something, where nothing is known of the live values' origin. */
export function lostAtAdoption<T extends ValueChange>(changes: T[]): T[] {
  const isKept = (change: T) =>
    change.next !== undefined && (saysAllOf(change.next, change.live) || isRegenerated(change, changes, false));
  return changes.filter((change) => !isKept(change));
}
