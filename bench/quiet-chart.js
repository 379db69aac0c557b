// A test server may call nothing but loopback, so a public chart must lose all that would make it call a pod.
import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

// Go's templates read these two as well.
const CALLED_KIND = String.raw`^kind: *["']?(\w+WebhookConfiguration|APIService)\b`;
const CONVERSION = String.raw`^  conversion:\n((   .*)?\n)*`;

/** Whether the server would call a pod for one of these documents. */
export const callsOut = (text) => new RegExp(`${CALLED_KIND}|^ +strategy: *["']?Webhook`, 'm').test(text);

/** The render is filtered, and not the source, since a webhook's template often makes the Secret with its certificate too. */
const filterOf = (
  partial,
) => `{{- range regexSplit "(?m)^---" (include (print (dir .Template.Name) "/${partial}") .) -1 }}
{{- if not (regexMatch ${JSON.stringify(`(?m)${CALLED_KIND}`)} .) }}
---
{{ regexReplaceAll ${JSON.stringify(`(?m)${CONVERSION}`)} . "" }}
{{- end }}
{{- end }}
`;

/** Copies a chart without its webhook configurations, APIServices and conversion webhooks. Check its render with `callsOut`. */
export function quietCopy(chart, copy) {
  cpSync(chart, copy, { recursive: true, dereference: true });
  for (const file of readdirSync(copy, { recursive: true }).filter((name) => /(^|\/)[^_/][^/]*\.ya?ml$/.test(name))) {
    const path = join(copy, file);
    const text = readFileSync(path, 'utf8');
    if (!callsOut(text)) continue;
    if (/(^|\/)templates\//.test(file)) {
      const partial = `_${basename(file)}`;
      renameSync(path, join(dirname(path), partial));
      writeFileSync(path, filterOf(partial));
    } else if (/^(charts\/[^/]+\/)*crds\//.test(file)) {
      writeFileSync(path, text.replace(new RegExp(CONVERSION, 'gm'), ''));
    }
  }
  return copy;
}
