import { spawnSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { chromium } from 'playwright-core';
import { scanPage } from '../../src/features/scan/page.ts';
import { asHtml } from '../../src/report/html.ts';
import { reviewPage } from '../../src/report/review.ts';
import { exits, ok } from '../support/exec.js';
import { configMap, deployment, helmMarks, secret, service } from '../support/objects.js';
import { afterTest, scenario } from '../support/scenario.js';

const HOSTILE =
  '</td></table><img src="http://127.0.0.1:9/x" onerror="document.title=1"><script>document.title=1</script>';

function browserPath() {
  const names = process.env.ADOPT_CHROMIUM ? [process.env.ADOPT_CHROMIUM] : ['chromium', 'google-chrome'];
  const [path] = names.flatMap((name) => spawnSync('which', [name], { encoding: 'utf8' }).stdout.trim() || []);
  if (!path) throw new Error('These tests need Chromium. Install it, or set ADOPT_CHROMIUM to its path.');
  return path;
}

describe('-o html in a browser', () => {
  let browser;
  before(async () => {
    browser = await chromium.launch({ executablePath: browserPath(), args: ['--disable-quic', '--disable-gpu'] });
  });
  after(() => browser?.close());

  /** Opens the page from a file, as an attachment is. `troubles` gathers its requests and its errors. */
  async function open(user, source, options = {}) {
    const context = await browser.newContext(options);
    afterTest(() => context.close());
    const page = await context.newPage();
    const address = pathToFileURL(user.write('page.html', source)).href;
    const troubles = [];
    page.on('request', (request) => request.url() === address || troubles.push(request.url()));
    page.on('console', (message) => troubles.push(message.text())).on('pageerror', (error) => troubles.push(error));
    await page.goto(address);
    return { page, troubles, visible: () => page.locator('body').innerText() };
  }

  for (const javaScriptEnabled of [true, false]) {
    it(`shows a plan's verdict first and its changes on demand, as text, ${javaScriptEnabled ? 'with' : 'without'} scripts`, async () => {
      const user = await scenario({ helm: javaScriptEnabled ? 4 : 3 });
      await user.apply([secret('db'), configMap('settings'), deployment('web')]);
      const chart = user.chart([
        secret('db', {}, { password: 'hunter2-new' }),
        configMap('settings', {}, { key: HOSTILE }),
        deployment('web', { container: { image: 'app:2' } }),
      ]);
      const dryRun = ['upgrade', '--install', 'web', chart, '--dry-run', '-o', 'html'];
      for (const [code, ...args] of [
        [4, 'diff', 'web', chart, '-o', 'html'],
        [3, ...dryRun],
      ]) {
        const { stdout } = await exits(code, user.adopt(args));
        expect(stdout).not.to.match(/hunter2|aHVudGVy/);
        const { visible } = await open(user, stdout, { javaScriptEnabled });
        expect(await visible()).to.match(/^Refused: 1 object.*secret-overwrite.*--allow secret-overwrite=/s);
      }

      const { stdout } = await ok(user.adopt([...dryRun, '--allow=secret-overwrite']));
      expect(stdout).not.to.match(/hunter2|aHVudGVy/);
      const { page, troubles, visible } = await open(user, stdout, { javaScriptEnabled });
      expect(await visible())
        .to.match(/^Ready \(3 to adopt.*Steps.*as found.*write Helm's marks.*run helm install web/s)
        .and.not.include('app:2');
      for (const summary of await page.locator('summary').all()) await summary.click();
      expect(await visible())
        .to.include('"app:2"')
        .and.include(JSON.stringify(HOSTILE));
      expect(await page.getByRole('searchbox').isVisible()).to.equal(javaScriptEnabled);
      expect([troubles, await page.locator('img').count()]).to.eql([[], 0]);
      await exits(2, user.adopt(dryRun.filter((word) => word !== '--dry-run')));
      expect((await user.get('configmap/settings')).metadata).not.to.have.property('labels');
    });
  }

  it('shows what verify has found, and the plan of another dry run', async () => {
    const user = await scenario();
    await user.apply([configMap('a'), configMap('b')]);
    await ok(user.adopt(['install', 'web', user.chart([configMap('a'), configMap('b')])]));
    const shown = async (code, ...args) =>
      (await open(user, (await exits(code, user.adopt([...args, '-o', 'html']))).stdout)).visible();
    expect(await shown(0, 'verify', 'web')).to.match(/^Passed: 2 objects/);
    expect(await shown(0, 'disown', 'web', '--dry-run')).to.match(/^Ready \(2 disownable\).*Steps/s);
    await ok(user.kubectl(['delete', 'configmap/b']));
    expect(await shown(4, 'verify', 'web', '--deployed')).to.match(
      /^Failed: 1 of 2 objects.*failed\s+ConfigMap\/\w+\/b/s,
    );
  });

  it('prints every change of 3,000 objects, and fits a phone', async () => {
    const user = await scenario();
    await user.apply([configMap('a', {}, { key: 'old', file: 'a\nb\n' }), deployment('web')]);
    const chart = user.chart([configMap('a', {}, { key: 'new', file: 'a\nc\n' }), deployment('web')]);
    const { report, objects } = await exits(4, user.report(['diff', 'web', chart]));
    const many = Array.from({ length: 3000 }, (_, index) => ({ ...objects.a, name: `object-${index}x` }));
    for (const javaScriptEnabled of [true, false]) {
      const source = asHtml(reviewPage({ ...report, objects: many }, 'html'));
      const { page, visible } = await open(user, source, { javaScriptEnabled });
      expect((await visible()).match(/object-\d+x/g)).to.have.length(250);
      await page.emulateMedia({ media: 'print' });
      expect((await visible()).match(/"new"|^\+ c$/gm)).to.have.length(6000);
    }

    for (const [code, ...args] of [
      [4, 'diff', 'web', chart],
      [4, 'verify', 'web', chart],
      [0, 'scan'],
    ]) {
      const { stdout } = await exits(code, user.adopt([...args, '-o', 'html']));
      const { page } = await open(user, stdout, { viewport: { width: 390, height: 800 } });
      const sizes = await page.evaluate(() => {
        for (const details of document.querySelectorAll('details')) details.open = true;
        const notes = [...document.querySelectorAll('td:last-child:not(:empty)')];
        return {
          page: document.documentElement.scrollWidth,
          notes: Math.min(...notes.map((cell) => cell.offsetWidth)),
        };
      });
      expect(sizes.page, args[0]).to.equal(390);
      expect(sizes.notes, args[0]).to.be.above(300);
    }
  });

  it('shows who owns what by namespace and app, and filters 10,000 objects', async () => {
    const user = await scenario();
    await user.apply([deployment('web'), service('web'), configMap('lost', helmMarks(HOSTILE, user.namespace))]);
    const small = await open(user, (await ok(user.adopt(['scan', '-o', 'html']))).stdout);
    expect(await small.visible())
      .to.match(/^1 problem needs attention.*web 2 unmanaged.*Deployment\/\w+\/web/s)
      .and.include(HOSTILE);
    expect(small.troubles).to.eql([]);
    expect((await ok(user.adopt(['scan', '-l', 'app=none', '-o', 'html']))).stdout).not.to.include('Deployment/');

    const { report } = await user.report(['scan']);
    const objects = Array.from({ length: 10_000 }, (_, index) => ({
      ...report.objects.find(({ state }) => state === 'unmanaged'),
      name: `object-${index}x`,
      // Half of them are in one group.
      namespace: index % 2 ? 'large' : `team-${index % 50}`,
      app: index % 2 ? null : `app-${index % 7}`,
    }));
    const { page, troubles, visible } = await open(user, asHtml(scanPage({ ...report, objects }, 'html')));
    const rowsShown = async () => (await visible()).match(/object-\d+x/g) ?? [];
    expect(await rowsShown()).to.eql([]);
    await page.getByText('large', { exact: true }).click();
    await page.getByText('No app', { exact: true }).click();
    expect(await rowsShown()).to.have.length(250);
    await page.getByRole('searchbox').fill('object-9977x');
    expect(await rowsShown()).to.eql(['object-9977x']);
    for (const [words, found] of [
      [`${objects[0].kind}/large/object-9977x`, 1],
      [`${objects[0].kind}/object-9977x`, 1],
      ['managed object-9977x', 0],
    ]) {
      await page.getByRole('searchbox').fill(words);
      expect(await rowsShown(), words).to.have.length(found);
    }
    await page.getByRole('searchbox').fill('TEAM-48 app-3');
    expect(await rowsShown()).to.have.length(
      objects.filter(({ namespace, app }) => namespace + app === 'team-48app-3').length,
    );
    await page.getByRole('searchbox').fill('');
    expect([await rowsShown(), troubles]).to.eql([[], []]);
  });
});
