import { type JsonMap, toJson } from '../json.js';

export type Format = 'json' | 'yaml';

export function asJson(value: unknown): string {
  return JSON.stringify(value, (_, field) => (typeof field === 'bigint' ? Number(field) : field), 2);
}

export async function asYaml(value: unknown): Promise<string> {
  const { stringify } = await import('yaml');
  // Quoted so that YAML 1.1 readers, Go's among them, see a name such as "no" as text.
  return stringify(JSON.parse(toJson(value)), { compat: 'yaml-1.1', lineWidth: 0 }).trimEnd();
}

export async function asDocument(value: unknown, format: Format): Promise<string> {
  return format === 'json' ? asJson(value) : asYaml(value);
}

export async function asManifests(objects: JsonMap[], notes: string[]): Promise<string> {
  const comment = notes.map((note) => `# ${note.replaceAll('\n', ' ')}`.trimEnd()).join('\n');
  return [comment, ...(await Promise.all(objects.map(asYaml)))].join('\n---\n');
}
