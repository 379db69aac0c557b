/** Blocks as one self-contained page. Names, values and server messages are other people's text, and stay text. */

import { createHash } from 'node:crypto';
import { htmlEscape } from 'escape-goat';
import { chunks } from '../util/collections.js';
import { toJson } from '../util/json.js';
import { truncate } from '../util/text.js';
import { VERSION } from '../util/version.js';
import { type Block, blocksAmong, type ChangeRow, type Page, type Section } from './blocks.js';
import type { ChangedLine } from './changed-lines.js';
import { changedLines } from './changed-lines.js';
import { FILTER_SCRIPT, STYLE } from './html-assets.js';
import { toneOf } from './states.js';

/** A browser lays out only what is open, so a long list comes in closed parts. */
const ITEMS_IN_A_PART = 250;
const LONGEST_VALUE = 20_000;
/** A narrow screen has no room for a table's head. These cells would say nothing without their title. */
const LABELLED = /^(?:Deployed|Guard|Live|After|Revision)$/;

class Markup {
  constructor(readonly source: string) {}
}
type Content = Markup | string | number | false | null | undefined | Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  return content || content === 0 ? htmlEscape(String(content)) : '';
}

/** Whatever goes into this template is escaped, unless it came out of one. */
function html(strings: TemplateStringsArray, ...contents: Content[]): Markup {
  // V8 adds strings up without copying them, which saves a copy of a large page for each level of nesting.
  return new Markup(strings.reduce((source, text, index) => source + sourceOf(contents[index - 1]) + text));
}

/** The script shows it, so a page that is read without scripts has no dead control. */
const FILTER = html`<p id="filter" hidden><input type="search" aria-label="Filter" placeholder="Filter by name, kind, state or owner"> <output></output></p>\n`;

const allowed = (source: string) => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

/** The policy lets the page make no request, and run no script but ours. */
export function asHtml([verdict, ...body]: Page): string {
  const policy = `default-src 'none'; style-src ${allowed(STYLE)}; script-src ${allowed(FILTER_SCRIPT)}; img-src data:; base-uri 'none'`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${new Markup(policy)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${verdict.text} - ${verdict.subject}</title>
<link rel="icon" href="data:,">
<style>${new Markup(STYLE)}</style>
</head>
<body>
${htmlOf(verdict)}
<main>
${blocksAmong(body).map(htmlOf)}</main>
<footer>Made by kubectl-adopt ${VERSION}.</footer>
<script>${new Markup(FILTER_SCRIPT)}</script>
</body>
</html>`.source;
}

function htmlOf(block: Block): Content {
  if (typeof block === 'string') return html`<div>${block}</div>`;
  const entries = (blocks: Block[]) => blocks.map((inner) => html`<li>${htmlOf(inner)}</li>\n`);
  switch (block.type) {
    case 'verdict':
      return html`<header class="${block.tone}"><h1>${block.text}</h1><p>${block.subject}</p></header>`;
    case 'details':
      return html`<dl>${block.details.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>\n`;
    case 'message':
      return html`<pre>${block.text}</pre>`;
    case 'command':
      return html`<div>${block.purpose}:<pre>${[block.command].flat().join('\n')}</pre></div>`;
    case 'table': {
      const cellsOf = ([first = '', ...rest]: string[]) => [block.hasStates ? badge(first) : first, ...rest];
      return inParts(block.rows, (part) => table(block.head, part.map(cellsOf), block.ofObjects));
    }
    case 'list':
      return inParts(block.blocks, (part) => html`<ul>${entries(part)}</ul>`);
    case 'steps':
      return html`<ol>${entries(block.items)}</ol>`;
    case 'item':
      return [block.mark && [badge(block.mark.trim()), ' '], block.text, block.under.map(htmlOf)];
    case 'section':
      return sectionOf(block);
    case 'changes':
      return inParts(block.rows, (part) => part.map(changesOf));
  }
}

const badge = (word: string, label = word) => html`<span class="badge ${toneOf(word)}">${label}</span>`;

/** The filter opens a group in which it finds something, and hides the others. */
const group = (summary: Content, body: Content, open: boolean) =>
  html`<details class="group"${open && html` open`}><summary>${summary}</summary>${body}</details>\n`;

function sectionOf({ title, blocks, fold, counts = [], hasFilter }: Section): Content {
  const body = [hasFilter && FILTER, blocks.map(htmlOf)];
  const badges = counts.map(([state, amount]) => [' ', badge(state, `${amount} ${state}`)]);
  return fold
    ? group(html`<b>${title}</b>${badges}`, body, fold === 'open')
    : html`<h2>${title}${badges}</h2>\n${body}\n`;
}

function inParts<T>(items: T[], show: (part: T[]) => Content): Content {
  if (items.length <= ITEMS_IN_A_PART) return show(items);
  return chunks(items, ITEMS_IN_A_PART).map((part, index) =>
    group(`${index * ITEMS_IN_A_PART + 1} to ${index * ITEMS_IN_A_PART + part.length}`, show(part), index === 0),
  );
}

/** The style sheet knows the width of a column by its title. The filter looks through the rows that are items. */
function table(head: string[] | undefined, rows: Content[][], areItems = false): Content {
  const cell = (content: Content, index: number) => {
    const title = head?.[index] ?? '';
    return html`<td${LABELLED.test(title) && html` data-label="${title}"`}>${content}</td>`;
  };
  const row = (cells: Content[]) => html`<tr${areItems && html` class="item"`}>${cells.map(cell)}</tr>\n`;
  const titles = head?.map((title) => html`<th scope="col" class="${title.toLowerCase()}">${title}</th>`);
  return html`<table><thead><tr>${titles}</tr></thead><tbody>\n${rows.map(row)}</tbody></table>`;
}

function changesOf({ cells: [state, name, ...more], actions, changes, liveOnly }: ChangeRow): Content {
  const title = html`${name} ${[state, ...actions].map((word) => [badge(word), ' '])}<span class="dim">${more.join('; ')}</span>`;
  const texts = changes.map((change) => changedLines(change));
  const rows = [
    ...changes
      .filter((_, index) => !texts[index])
      .map(({ path, live, rendered }) => [
        html`<code>${path}</code>`,
        live === undefined ? 'not set' : html`<del>${codeOf(live)}</del>`,
        rendered === undefined ? 'removed' : html`<ins>${codeOf(rendered)}</ins>`,
      ]),
    ...liveOnly.map(({ path, live }) => [html`<code>${path}</code>`, codeOf(live), 'stays']),
  ];
  const body = [
    rows.length > 0 && table(['Field', 'Live', 'After'], rows),
    texts.map(
      (lines, index) => lines && html`<div><code>${changes[index]?.path}</code><pre>${lines.map(lineOf)}</pre></div>`,
    ),
  ];
  return changes.length + liveOnly.length > 0
    ? html`<details class="item"><summary>${title}</summary>${body}</details>\n`
    : html`<p class="item">${title}</p>\n`;
}

function lineOf({ mark, text }: ChangedLine): Content {
  const line = `${mark} ${text}\n`;
  return mark === '+' ? html`<ins>${line}</ins>` : mark === '-' ? html`<del>${line}</del>` : line;
}

/** A text of several lines, such as a configuration file, keeps its lines. */
function codeOf(value: unknown): Content {
  const text = typeof value === 'string' && value.includes('\n') ? value : toJson(value);
  return html`<code>${truncate(text, LONGEST_VALUE)}</code>`;
}
