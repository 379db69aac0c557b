/** What the chart in a stored revision says about the origin of a value. Helm does not store subcharts. */

import { asList, asMap, dig, toJson } from '../model/json.js';
import type { ObjectRef } from '../model/refs.js';
import type { Revision } from './revision.js';

function templatesOf({ body }: Revision): { name: string; text: string }[] {
  return asList(dig(body, 'chart', 'templates')).map((file) => ({
    name: String(dig(file, 'name')),
    text: Buffer.from(String(dig(file, 'data')), 'base64').toString(),
  }));
}

/** The object's own template, and the chart's helpers if it calls any. */
function sourceOf(revision: Revision, ref: ObjectRef): { own: string; helpers: string } {
  const name = /^# Source: [^/]+\/(.*)/m.exec(revision.copiesOf(ref).at(-1)?.document.text ?? '')?.[1];
  const templates = templatesOf(revision);
  const own = templates.find((file) => file.name === name)?.text ?? '';
  const helpers = /\b(?:include|template) /.test(own) ? templates.filter((file) => /\/_[^/]*$/.test(file.name)) : [];
  return { own, helpers: helpers.map(({ text }) => text).join('\n') };
}

const RANDOM = /\b(?:rand[A-Z]\w+|uuidv4|gen(?:CA|SelfSigned|Signed|PrivateKey)\w*|htpasswd|bcrypt)\b/;

export function drawsAtRandom(revision: Revision, ref: ObjectRef): boolean {
  return Object.values(sourceOf(revision, ref)).some((text) => RANDOM.test(text));
}

/** The template reads the cluster and draws nothing, so a value that is not from its inputs was read there. */
export function looksUp(revision: Revision, ref: ObjectRef): boolean {
  const { own, helpers } = sourceOf(revision, ref);
  return /\blookup [^}]*"/.test(own + helpers) && !RANDOM.test(own);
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
