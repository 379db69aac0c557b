// The packages that we bundle are devDependencies, which no scanner counts. These two files name them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const NOTICES = 'THIRD-PARTY-NOTICES.txt';
/** Scanners find an SBOM by this ending. */
const SBOM = 'kubectl-adopt.cdx.json';
const OURS = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));

/** The npm packages that these files belong to, each version once. */
export function packagesIn(files) {
  const folders = new Set(files.flatMap((path) => /^.*node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/.exec(path) ?? []));
  const packages = new Map([...folders].map(readPackage).map((one) => [`${one.name} ${one.version}`, one]));
  return [...packages.keys()].sort().map((key) => packages.get(key));
}

function readPackage(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder)
    .filter((file) => /^(?:licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8'));
  const fallback = `The package holds no licence text. Its author: ${author?.name ?? author ?? 'not stated'}.`;
  return { name, version, license, notice: texts.join('\n') || fallback };
}

/** Writes the licences for people, and a CycloneDX SBOM for scanners. */
export function describeThirdParty(folder, packages) {
  writeFileSync(join(folder, NOTICES), packages.map(noticeOf).join(''));
  writeFileSync(join(folder, SBOM), `${JSON.stringify(sbomOf(packages), null, 2)}\n`);
}

function noticeOf({ name, title = name, version, license, notice }) {
  const heading = `${title} ${version}${license ? ` (${license})` : ''}`;
  return `${heading}\n${'='.repeat(heading.length)}\n\n${notice.trim()}\n\n\n`;
}

/** It has no time and no serial number, so that the same source gives the same archive. */
function sbomOf(packages) {
  const program = componentOf(OURS, 'application');
  const components = packages.map((one) => componentOf(one, 'library'));
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.5',
    version: 1,
    metadata: { component: program },
    components,
    dependencies: [{ ref: program.purl, dependsOn: components.map(({ purl }) => purl) }],
  };
}

function componentOf({ name, version, license }, type) {
  const purl = `pkg:npm/${name.replace('@', '%40')}@${encodeURIComponent(version)}`;
  return { type, 'bom-ref': purl, name, version, purl, licenses: license ? [{ expression: license }] : undefined };
}
