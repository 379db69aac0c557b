// `npm version` runs this: package.json is the one source of the version.
import { readFileSync, writeFileSync } from 'node:fs';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
writeFileSync('plugin.yaml', readFileSync('plugin.yaml', 'utf8').replace(/^version: .*/m, `version: ${version}`));
