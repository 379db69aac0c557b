// Lets `npm test` and `npm run demo` work on a fresh checkout. It may import nothing that npm installs.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  execSync('npm ci --include=dev --ignore-scripts', { stdio: 'inherit' });
}
await import('./build.js');
