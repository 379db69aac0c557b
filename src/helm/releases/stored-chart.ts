/** What the chart in a stored revision says about the origin of a value. Helm does not store subcharts. */

import type { ObjectRef } from '../../objects/refs.js';
import { asList, asMap, dig, type JsonMap, toJson } from '../../util/json.js';
import type { Revision } from './revision.js';

function templatesOf({ body }: Pick<Revision, 'body'>): { name: string; text: string }[] {
  return asList(dig(body, 'chart', 'templates')).map((file) => ({
    name: String(dig(file, 'name')),
    text: Buffer.from(String(dig(file, 'data')), 'base64').toString(),
  }));
}

/** The object's own template, and the chart's helpers if it calls any. */
function sourceOf(revision: Pick<Revision, 'body' | 'copiesOf'>, ref: ObjectRef): { own: string; helpers: string } {
  const name = /^# Source: [^/]+\/(.*)/m.exec(revision.copiesOf(ref).at(-1)?.document.text ?? '')?.[1];
  const templates = templatesOf(revision);
  const own = templates.find((file) => file.name === name)?.text ?? '';
  const helpers = /\b(?:include|template) /.test(own) ? templates.filter((file) => /\/_[^/]*$/.test(file.name)) : [];
  return { own, helpers: helpers.map(({ text }) => text).join('\n') };
}

const DRAWS = /\b(?:rand[A-Z]\w+|uuidv4|gen(?:CA|SelfSigned|Signed|PrivateKey)\w*)\b/;
/** Their result differs each time, and means the same. */
const SALTS = /\b(?:htpasswd|bcrypt|encryptAES)\b/;

export function drawsAtRandom(revision: Revision, ref: ObjectRef): boolean {
  return Object.values(sourceOf(revision, ref)).some((text) => DRAWS.test(text));
}

/** The template draws a password in the very action that hashes it. */
export function drawsPasswords(revision: Revision, ref: ObjectRef): boolean {
  const actions = sourceOf(revision, ref).own.match(/\{\{.*?\}\}/gs) ?? [];
  const drawn = actions.flatMap((action) => (DRAWS.test(action) && /(\$\w+) :?=/.exec(action)?.[1]) || []);
  return actions.some(
    (action) => SALTS.test(action) && (DRAWS.test(action) || drawn.some((name) => action.includes(name))),
  );
}

/** `chart` is the next one, whose template for the object is taken to have the same name. */
export function drawsOnlySalt(revision: Revision, ref: ObjectRef, chart: JsonMap): boolean {
  const next = { body: { chart }, copiesOf: (of: ObjectRef) => revision.copiesOf(of) };
  const { own, helpers } = sourceOf(next, ref);
  return SALTS.test(own + helpers) && !DRAWS.test(own + helpers);
}

/** The template reads the cluster. Unless it `mayDraw`, a value that is not from its inputs was read there. */
export function looksUp(revision: Revision, ref: ObjectRef, mayDraw = false): boolean {
  const { own, helpers } = sourceOf(revision, ref);
  return /\blookup [^}]*"/.test(own + helpers) && (mayDraw || !(DRAWS.test(own) || SALTS.test(own)));
}

/** Whether each word that a value has gained since `old` stands in the revision's values or chart. */
export function isFromInputs(revision: Revision, value: string, old = ''): boolean {
  const { name, namespace, config, chart } = revision.body;
  const { values, metadata } = asMap(chart);
  const inputs = toJson([name, namespace, config, values, metadata]) + templatesOf(revision).map(({ text }) => text);
  const wordsOf = (text: string): string[] => text.match(/[A-Za-z\d]+/g) ?? [];
  const known = new Set(wordsOf(old));
  return (
    inputs.includes(Buffer.from(value).toString('base64')) ||
    wordsOf(value).every((word) => known.has(word) || inputs.includes(word))
  );
}
