// Runs the end-to-end suite against other tool versions. Operands go to mocha, after "--" if they are flags.
import { execFileSync, spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';

const NAMES = ['helm3', 'helm4', 'kubernetes', 'node'];
const MATRIX = [
  // An admission policy needs Kubernetes 1.30, --hide-secret Helm 3.15, and helm-diff's flags Helm 3.17.
  {
    versions: { helm3: '3.14.4', helm4: '4.0.5', kubernetes: '1.29.4', node: '24.16.0' },
    mocha: [
      '--invert',
      '--grep',
      '\\block\\b|Helm 3.*--hide-secret|a policy forbids|onWarning|holds the backup|first adoption past',
    ],
  },
  // The tests that name Helm 4 would only repeat the pinned run.
  { versions: { helm3: '3.17.3' }, mocha: ['--grep', 'Helm 3'] },
];

const options = Object.fromEntries(NAMES.map((name) => [name, { type: 'string' }]));
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const runs = Object.keys(values).length > 0 ? [{ versions: values, mocha: [] }] : MATRIX;

for (const { versions, mocha } of runs) {
  const variables = Object.entries(versions).map(([name, version]) => [`ADOPT_${name.toUpperCase()}_VERSION`, version]);
  const label = Object.entries(versions)
    .map((pair) => pair.join(' '))
    .join(', ');
  console.log(`\nEnd-to-end suite with ${label}`);
  const args = [
    'node_modules/mocha/bin/mocha.js',
    '--parallel',
    '--jobs=2',
    ...mocha,
    ...(positionals.length > 0 ? positionals : ['test/e2e']),
  ];
  const settings = { stdio: 'inherit', env: { ...process.env, ...Object.fromEntries(variables) } };
  execFileSync(process.execPath, ['scripts/install-tools.js'], settings);
  const { status } = spawnSync(process.execPath, args, settings);
  if (status !== 0) process.exitCode = 1;
}
