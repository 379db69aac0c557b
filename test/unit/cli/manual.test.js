import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { ROOT } from '../../support/tools.js';

const README = join(ROOT, 'README.md');
const PAGES = readdirSync(join(ROOT, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => join(ROOT, 'docs', name));

const proseOf = (path) => readFileSync(path, 'utf8').replace(/```.*?```/gs, '');
const linksOf = (path) =>
  [...proseOf(path).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
    file: file ? join(dirname(path), file) : path,
    anchor,
  }));
const anchorsOf = (path) =>
  [...proseOf(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

describe('the manual', () => {
  it('has no link to a file or a heading that is missing', () => {
    for (const page of [README, ...PAGES])
      for (const { file, anchor } of linksOf(page)) {
        expect(existsSync(file), `${page} links to ${file}`).to.equal(true);
        if (anchor) expect(anchorsOf(file), `${page} links to ${file}`).to.include(anchor);
      }
  });

  it('has each page in the README', () => {
    expect(linksOf(README).map(({ file }) => file)).to.include.members(PAGES);
  });
});
