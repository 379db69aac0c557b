export type Format = 'json' | 'yaml';

export function asJson(value: unknown): string {
  return JSON.stringify(value, (_, field) => (typeof field === 'bigint' ? Number(field) : field), 2);
}

export async function asDocument(value: unknown, format: Format): Promise<string> {
  return format === 'json' ? asJson(value) : (await import('./yaml.js')).asYaml(value);
}
