// npm runs this after an install in the checkout, before it packs, and when it installs from git.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// A global install from git hands --global down to the clone, which then gets no build tools of its own.
if (!existsSync('node_modules/esbuild')) {
  execSync('npm ci --global=false --location=project --include=dev --ignore-scripts', { stdio: ['ignore', 2, 2] });
}
await import('./build.js');
