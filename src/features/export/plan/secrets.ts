import { isUtf8 } from 'node:buffer';
import { asMap, isEmpty, type JsonMap, mapValues } from '../../../model/json.js';
import { Expression } from './template.js';

/** A chart's Secret values: where they come from at install time, and their entries in values.yaml. */
export class SecretValues {
  private readonly text: JsonMap = {};
  private readonly binary: JsonMap = {};

  constructor(
    private readonly chart: string,
    /** Write the live values into values.yaml. */
    private readonly included: boolean,
  ) {}

  get used(): boolean {
    return !isEmpty(this.text);
  }

  /** The `data` of a template. `id` is the Secret's name, after `NAMESPACE/` when that is not the release's. */
  template(id: string, data: JsonMap): JsonMap {
    const entries = Object.entries(data).map(([key, value]) => ({
      key,
      bytes: Buffer.from(String(value ?? ''), 'base64'),
    }));
    const binary = entries.filter(({ bytes }) => this.included && !isUtf8(bytes));
    const text = entries.filter((entry) => !binary.includes(entry));
    this.text[id] = Object.fromEntries(text.map(({ key, bytes }) => [key, this.included ? bytes.toString() : null]));
    if (binary.length > 0) {
      this.binary[id] = Object.fromEntries(binary.map(({ key, bytes }) => [key, bytes.toString('base64')]));
    }
    const call = (key: string) => `include "${this.chart}.secretValue" (list $ "${id}" "${key}")`;
    return mapValues(asMap(data), (_, key) => new Expression(call(key)));
  }

  get values(): JsonMap {
    return { secrets: this.text, secretsBase64: this.binary };
  }

  get helper(): string {
    return `{{/*
One value of a Secret, in base64: from .Values.secrets, .Values.secretsBase64, or else the live Secret.
Takes a list of the root context, the Secret's name (or NAMESPACE/NAME) and the key.
*/}}
{{- define "${this.chart}.secretValue" -}}
{{- $root := index . 0 -}}
{{- $id := index . 1 -}}
{{- $key := index . 2 -}}
{{- $text := index (index ($root.Values.secrets | default dict) $id | default dict) $key -}}
{{- $base64 := index (index ($root.Values.secretsBase64 | default dict) $id | default dict) $key -}}
{{- if kindIs "float64" $text -}}
  {{- fail (printf "secrets.%s.%s was read as a number: put it in quotes" $id $key) -}}
{{- else if not (kindIs "invalid" $text) -}}
  {{- $text | toString | b64enc | quote -}}
{{- else if not (kindIs "invalid" $base64) -}}
  {{- $base64 | quote -}}
{{- else -}}
  {{- $namespace := ternary (dir $id) $root.Release.Namespace (contains "/" $id) -}}
  {{- $live := (lookup "v1" "Secret" $namespace (base $id)).data | default dict -}}
  {{- if not (hasKey $live $key) -}}
    {{- $path := printf "secrets.%s.%s" (replace "." "\\\\." $id) (replace "." "\\\\." $key) -}}
    {{- fail (printf "no value for key %s of Secret %s/%s: pass --set-string '%s=VALUE', or create the Secret and let Helm reach the cluster" $key $namespace (base $id) $path) -}}
  {{- end -}}
  {{- get $live $key | quote -}}
{{- end -}}
{{- end -}}
`;
  }
}
