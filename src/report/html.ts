/** Names, values and server messages are other people's text. Whatever goes into `html` stays text on the page. */

import { createHash } from 'node:crypto';
import { htmlEscape } from 'escape-goat';
import { chunks } from '../util/collections.js';
import { VERSION } from '../util/version.js';
import { FILTER_SCRIPT, STYLE } from './html-assets.js';
import type { Verdict } from './review.js';

export class Markup {
  constructor(readonly source: string) {}
}
export type Content = Markup | string | number | false | null | undefined | Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  return content || content === 0 ? htmlEscape(String(content)) : '';
}

export function html(strings: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(String.raw({ raw: strings }, ...contents.map(sourceOf)));
}

/** The style sheet colours the words that it knows. */
export const badge = (word: string, label: Content = word) => html`<span class="badge ${word}">${label}</span>`;

export const section = (title: string, body: Content) => body && html`<h2>${title}</h2>\n${body}\n`;

/** The filter opens a group in which it finds something, and hides the others. */
export const group = (summary: Content, body: Content, open = false) =>
  html`<details class="group"${open && html` open`}><summary>${summary}</summary>${body}</details>\n`;

/** A browser lays out only what is open, so a long list comes in closed parts. */
const ITEMS_IN_A_PART = 250;

export function inParts<T>(items: T[], show: (part: T[]) => Content): Content {
  if (items.length <= ITEMS_IN_A_PART) return items.length > 0 && show(items);
  return chunks(items, ITEMS_IN_A_PART).map((part, index) =>
    group(`${index * ITEMS_IN_A_PART + 1} to ${index * ITEMS_IN_A_PART + part.length}`, show(part), index === 0),
  );
}

/** The rows of a table of `objects` are what the filter looks through. */
export function table(head: string[], rows: Content[][], kind: 'objects' | 'findings' | 'fields'): Content {
  const row = (cells: Content[]) =>
    html`<tr${kind === 'objects' && html` class="item"`}>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>\n`;
  const titles = head.map((title) => html`<th scope="col">${title}</th>`);
  return inParts(
    rows,
    (part) => html`<table class="${kind}"><thead><tr>${titles}</tr></thead><tbody>\n${part.map(row)}</tbody></table>`,
  );
}

/** The script shows it, so a page that is read without scripts has no dead control. */
export const FILTER = html`<p id="filter" hidden><input type="search" aria-label="Filter" placeholder="Filter by name, kind, state or owner"> <output></output></p>\n`;

const allowed = (source: string) => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

/** The policy lets the page make no request, and run no script but ours. */
export function htmlPage(verdict: Verdict, subject: string, body: Content): string {
  const policy = `default-src 'none'; style-src ${allowed(STYLE)}; script-src ${allowed(FILTER_SCRIPT)}; img-src data:; base-uri 'none'`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${new Markup(policy)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${verdict.text} - ${subject}</title>
<link rel="icon" href="data:,">
<style>${new Markup(STYLE)}</style>
</head>
<body>
<header class="${verdict.tone}"><h1>${verdict.text}</h1><p>${subject}</p></header>
<main>
${body}</main>
<footer>Made by kubectl-adopt ${VERSION}.</footer>
<script>${new Markup(FILTER_SCRIPT)}</script>
</body>
</html>`.source;
}
