/**
 * The pattern with which a chart finds a password in a live text. It holds as little of the text as finds it once, so that
 * the user can edit the rest. Go and JavaScript read it alike.
 */

import type { Span } from '../../../objects/secrets/password-text.js';
import { covered } from '../../../objects/secrets/secrecy.js';
import { regExpOf } from '../../../util/text.js';

const ANY = String.raw`[\s\S]*?`;
/** Stands for another password of the text, which the pattern must not hold. */
const OTHER = '\0';
const MOST_WORDS = 40;

const literal = (text: string) => regExpOf(text).replaceAll(OTHER, String.raw`[^\n]*?`);

export function patternFor(text: string, spans: Span[], own: Span): string {
  const [before = '', after = ''] = covered(text, spans, (_, index) => (spans[index] === own ? '\u0001' : OTHER)).split(
    '\u0001',
  );
  const starts = [...before.matchAll(/(?<!\S)\S/g)].map(({ index }) => index).slice(-MOST_WORDS);
  const leads = starts
    .toReversed()
    .map((start) => before.slice(start))
    .filter((lead) => /[a-z]/i.test(lead))
    .map((lead) => String.raw`(?:^|\s)${literal(lead)}`);
  const whole = (part: string) => part.split(OTHER).map(literal).join(ANY);
  const findsIt = (pattern: string) => {
    const matches = [...text.matchAll(new RegExp(pattern, 'g'))];
    return matches.length === 1 && matches[0]?.[1] === own.value;
  };
  const patterns = [...leads, `^${whole(before)}`].flatMap((lead) => endings(before, after).map((end) => lead + end));
  return patterns.find(findsIt) ?? `^${whole(before)}(${ANY})${whole(after)}$`;
}

/** The password and what ends it, the likeliest first. They must hold for the next password too. */
function endings(before: string, after: string): string[] {
  const [next = '\n'] = after;
  const line = before.slice(before.lastIndexOf('\n') + 1).trim();
  const restOfLine = String.raw`([^\n]*?)[ \t\r]*(?:\n|$)`;
  if (before === '' && after.trim() === '') return [String.raw`(${ANY})\s*$`];
  if (next === '@') return [String.raw`(\S*)@`];
  if (/["']/.test(next)) return [String.raw`((?:[^${next}\\\n]|\\.)*)${next}`];
  if (/\S/.test(next)) return next === OTHER ? [] : [String.raw`([^\n]*?)${literal(next)}`];
  if (/[?&;]\S*$/.test(line)) return [String.raw`([^\s&;]+)`, restOfLine];
  const isCommand = /\s/.test(line.replace(/^(?:-|export) |\s*[=:]$/g, ''));
  return isCommand ? [String.raw`(\S+)`, restOfLine] : [restOfLine, String.raw`(\S+)`];
}
