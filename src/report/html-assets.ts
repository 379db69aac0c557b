/** What each HTML page carries with it, since it may fetch nothing. */

export const STYLE = `
:root { color-scheme: light dark; --ink: #1f2328; --dim: #59636e; --paper: #fff; --shade: #f6f8fa; --line: #d1d9e0;
  --good: #116329; --good-back: #dafbe1; --warn: #7d4e00; --warn-back: #fff8c5; --bad: #a40e26; --bad-back: #ffebe9; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6edf3; --dim: #9198a1; --paper: #0d1117; --shade: #151b23; --line: #3d444d;
    --good: #56d364; --good-back: #12261e; --warn: #e3b341; --warn-back: #272115; --bad: #ff7b72; --bad-back: #2d1517; }
}
[hidden] { display: none !important; }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 72rem;
  margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
header { padding: .8rem 1.1rem; border-left: 6px solid; border-radius: 6px; }
header p { margin: .2rem 0 0; color: var(--ink); }
h1 { font-size: 1.35rem; margin: 0; }
h2 { font-size: 1.1rem; margin: 1.5rem 0 .5rem; }
footer, .dim, output { color: var(--dim); }
footer { margin-top: 2rem; font-size: .85rem; }
code, pre { font: .85rem/1.4 ui-monospace, monospace; white-space: pre-wrap; }
pre { background: var(--shade); padding: .6rem .8rem; border-radius: 6px; margin: .4rem 0; }
ol, ul { margin: .2rem 0; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; }
th { text-align: left; color: var(--dim); font-size: .85rem; }
th, td { padding: .3rem .8rem .3rem 0; border-bottom: 1px solid var(--line); vertical-align: top; }
th.state, th.result, th.severity, th.deployed, th.guard { width: 6.5rem; }
th.finding { width: 9rem; }
th.objects { width: 26%; }
th.field { width: 52%; }
summary { cursor: pointer; padding: .3rem 0; }
details > :not(summary) { margin-left: 1.1rem; }
details > table { width: calc(100% - 1.1rem); margin-bottom: .6rem; }
p.item { margin-block: 0; padding: .3rem 0 .3rem 1.05rem; }
input { font: inherit; width: min(28rem, 90%); padding: .35rem .6rem; }
.badge { display: inline-block; padding: 0 .55rem; border-radius: 1rem; font-size: .82rem; background: var(--shade); }
.good { color: var(--good); background: var(--good-back); }
.warn { color: var(--warn); background: var(--warn-back); }
.bad { color: var(--bad); background: var(--bad-back); }
del, ins { text-decoration: none; }
del { background: var(--bad-back); }
ins { background: var(--good-back); }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem .8rem; margin: .8rem 0; font-size: .85rem; }
dt { color: var(--dim); }
dd { margin: 0; }
@media screen and (max-width: 40rem) {
  thead, td:empty { display: none; }
  table, tbody { display: block; }
  tr { display: flex; flex-wrap: wrap; gap: .1rem .6rem; padding: .4rem 0; border-bottom: 1px solid var(--line); }
  td { padding: 0; border: 0; }
  td:last-child, td[data-label="Live"] { flex-basis: 100%; }
  td[data-label]::before { content: attr(data-label) ": "; color: var(--dim); }
  details > :not(summary) { margin-left: .4rem; }
  details > table { width: auto; }
}
@media print {
  body { max-width: none; margin: 0; font-size: 12px; print-color-adjust: exact; }
  details::details-content { content-visibility: visible; }
  summary { list-style: none; break-after: avoid; }
  tr, p.item { break-inside: avoid; }
  #filter:has(output:empty) { display: none; }
}
`;

/** It opens groups only for a few matches, since laying out thousands of rows would stall the page. */
export const FILTER_SCRIPT = `
const filter = document.getElementById('filter');
if (filter) {
  const groups = [...document.querySelectorAll('.group')].map((node) => ({ node, wasOpen: node.open }));
  const around = (node) => {
    const parent = node.parentElement.closest('.group');
    return parent ? [parent, ...around(parent)] : [];
  };
  const wordsOf = (node) => node.cells ? [...node.cells].map((cell) => cell.textContent).join(' ') : node.textContent;
  // A name is found with its namespace, as it is printed, and without.
  const withShortNames = (text) => text + ' ' + (text.match(/\\w+\\/[^\\s/]+\\/\\S+/g) ?? []).map((name) => name.replace(/\\/[^/]+/, '')).join(' ');
  const startsWord = (text, word) => {
    for (let at = text.indexOf(word); at !== -1; at = text.indexOf(word, at + 1))
      if (!/^[a-z]{2}$/.test((text[at - 1] ?? '') + word[0])) return true;
    return false;
  };
  let items;
  filter.hidden = false;
  filter.addEventListener('input', ({ target }) => {
    items ??= [...document.querySelectorAll('.item')].map((node) => {
      const parents = around(node);
      const titles = parents.map((parent) => parent.firstElementChild.querySelector('b')?.textContent ?? '');
      return { node, parents, text: withShortNames([wordsOf(node), ...titles].join(' ').toLowerCase()) };
    });
    const words = target.value.toLowerCase().split(/\\s+/).filter(Boolean);
    const found = new Set(items.filter(({ text }) => words.every((word) => startsWord(text, word))));
    const shown = new Set([...found].flatMap(({ parents }) => parents));
    for (const item of items) item.node.hidden = !found.has(item);
    for (const { node, wasOpen } of groups) {
      node.hidden = words.length > 0 && !shown.has(node) && node.querySelector('.item') !== null;
      node.open = wasOpen || (words.length > 0 && found.size <= 500 && shown.has(node));
    }
    filter.lastElementChild.textContent = words.length > 0 ? found.size + ' of ' + items.length : '';
  });
}
`;
