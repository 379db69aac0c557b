// Writes report.schema.json from the schemas that also give the reports their types. With --check, it only compares.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { toJsonSchema } from '@valibot/to-json-schema';

const folder = new URL('../src/', import.meta.url);
const file = new URL('../report.schema.json', import.meta.url);

const modules = await Promise.all(
  readdirSync(folder, { recursive: true })
    .filter((name) => /^(?:adopt|features)\b.*schema\.ts$/.test(name))
    .sort()
    .map((name) => import(new URL(name, folder))),
);
const definitions = Object.fromEntries(
  modules
    .flatMap(Object.entries)
    .filter(([name]) => /^(?:Plan|PlanObject|\w+Report)Schema$/.test(name))
    .map(([name, schema]) => [name.replace(/Schema$/, ''), { ...toJsonSchema(schema), $schema: undefined }]),
);
const reports = Object.keys(definitions).filter((name) => name !== 'PlanObject');
const schema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'kubectl-adopt report',
  description:
    'What `-o json` prints and `--report` writes. The root fits every command; the definitions narrow it to one. Later versions may add fields.',
  anyOf: reports.map((name) => ({ $ref: `#/definitions/${name}` })),
  definitions,
};

const text = `${JSON.stringify(schema, null, 2)}\n`;
if (!process.argv.includes('--check')) writeFileSync(file, text);
else if (readFileSync(file, 'utf8') !== text) {
  console.error('report.schema.json is out of date: run `npm run schema`.');
  process.exitCode = 1;
}
