import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Documents are files and not templates, so that Helm reads no "{{" in them. */
const TEMPLATE = `{{- range $path, $_ := .Files.Glob "documents/*" }}
---
{{ $.Files.Get $path }}
{{- end }}`;

/** Writes a chart that renders exactly these documents. They are in a subchart, which a release's record leaves out. */
export function writeStaticChart(folder: string, documents: string[], crds: string[]): string {
  const numbered = (prefix: string, texts: string[]) =>
    texts.map((text, index) => [`${prefix}/${String(index).padStart(6, '0')}.yaml`, text] as const);
  const chartFile = (name: string) => `apiVersion: v2\nname: ${name}\nversion: 0.0.0\n`;
  const files = [
    ['Chart.yaml', chartFile('rehearsal')],
    ['charts/render/Chart.yaml', chartFile('render')],
    ['charts/render/templates/documents.yaml', TEMPLATE],
    ...numbered('charts/render/documents', documents),
    ...numbered('charts/render/crds', crds),
  ] as const;
  rmSync(folder, { recursive: true, force: true });
  for (const [name, text] of files) {
    mkdirSync(dirname(join(folder, name)), { recursive: true, mode: 0o700 });
    writeFileSync(join(folder, name), text, { mode: 0o600 });
  }
  return folder;
}
