import { stringify } from 'yaml';
import { type JsonMap, toJson } from '../util/json.js';
import { oneLine } from '../util/text.js';

export function asYaml(value: unknown, blockQuote: 'literal' | false = false): string {
  // Quoted so that YAML 1.1 readers, Go's among them, see a name such as "no" as text.
  return stringify(JSON.parse(toJson(value)), {
    compat: 'yaml-1.1',
    lineWidth: 0,
    blockQuote,
    doubleQuotedAsJSON: true,
    singleQuote: false,
  }).trimEnd();
}

export function asManifests(objects: JsonMap[], notes: string[]): string {
  const comment = notes.map((note) => `# ${oneLine(note)}`.trimEnd()).join('\n');
  return `${comment}\n${objects.map((object) => asYaml(object, 'literal')).join('\n---\n')}`;
}
