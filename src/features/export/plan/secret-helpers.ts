import { GIVEN } from '../../../objects/marks.js';
import { LIVE_VALUE } from '../../../objects/secrets/values.js';

/** The named templates that give a Secret its values. */
export function secretHelpers(chart: string): string[] {
  const operands = `{{- $root := index . 0 -}}
{{- $id := index . 1 -}}
{{- $key := index . 2 -}}
{{- $name := gt (len .) 3 | ternary (last .) (base $id) -}}
{{- $namespace := ternary (dir $id) $root.Release.Namespace (contains "/" $id) -}}`;
  return [
    `{{/*
One value of a Secret, in base64: from .Values.secrets, .Values.secretsBase64, or else the live Secret.
Takes a list of the root context, the Secret's name (or NAMESPACE/NAME), the key, and the live name if that is another.

Without a cluster, as under "helm template", it gives a text that is not base64. The API server refuses to store that,
so applying such a render cannot overwrite the live Secret.
*/}}
{{- define "${chart}.secretValue" -}}
${operands}
{{- with include "${chart}.givenSecret" . | fromJson -}}
  {{- quote .value -}}
{{- else -}}
  {{- $live := (lookup "v1" "Secret" $namespace $name).data | default dict -}}
  {{- if hasKey $live $key -}}
    {{- get $live $key | quote -}}
  {{- else -}}
    {{- /* A cluster answers this with a list, even an empty one. */ -}}
    {{- if lookup "v1" "Secret" $namespace "" -}}
      {{- $path := printf "secrets.%s.%s" (replace "." "\\\\." $id) (replace "." "\\\\." $key) -}}
      {{- include "${chart}.missing" (list $root $path (printf "key %s of Secret %s/%s" $key $namespace $name)) -}}
    {{- end -}}
    {{- quote "${LIVE_VALUE}" -}}
  {{- end -}}
{{- end -}}
{{- end -}}
`,
    `{{/*
A value that is given for a Secret, and its digest, as JSON. Takes the same list as secretValue.

A given value is written once. While the live Secret has its digest, the live value stays, so that a later deploy does not
revert a rotation with kubectl. Once the Secret exists, its uid keeps the digest from giving the value away.
*/}}
{{- define "${chart}.givenSecret" -}}
${operands}
{{- $text := index (index ($root.Values.secrets | default dict) $id | default dict) $key -}}
{{- $value := index (index ($root.Values.secretsBase64 | default dict) $id | default dict) $key -}}
{{- if kindIs "float64" $text -}}
  {{- fail (printf "secrets.%s.%s was read as a number: put it in quotes" $id $key) -}}
{{- else if not (kindIs "invalid" $text) -}}
  {{- $value = $text | toString | b64enc -}}
{{- end -}}
{{- $given := dict -}}
{{- if not (kindIs "invalid" $value) -}}
  {{- $live := lookup "v1" "Secret" $namespace $name -}}
  {{- $digests := list -}}
  {{- range list (dig "metadata" "uid" "" $live) "" -}}
    {{- $digests = append $digests (list . $namespace $name $key $value | toJson | sha256sum | trunc 16) -}}
  {{- end -}}
  {{- $given = dict "value" (toString $value) "digest" (first $digests) -}}
  {{- $last := get (dig "metadata" "annotations" "${GIVEN}" "{}" $live | fromJson) $key -}}
  {{- if and (has $last $digests) (hasKey ($live.data | default dict) $key) -}}
    {{- $given = dict "value" (get $live.data $key) "digest" $last -}}
  {{- end -}}
{{- end -}}
{{- toJson $given -}}
{{- end -}}

{{/*
The digests of the values that a Secret is given, now or earlier. Takes the same list, with a list of keys in the place of one.
*/}}
{{- define "${chart}.givenDigests" -}}
${operands}
{{- $digests := dig "metadata" "annotations" "${GIVEN}" "{}" (lookup "v1" "Secret" $namespace $name) | fromJson -}}
{{- range $key := index . 2 -}}
  {{- with include "${chart}.givenSecret" (concat (slice $ 0 2) (list $key) (slice $ 3)) | fromJson -}}
    {{- $_ := set $digests $key .digest -}}
  {{- end -}}
{{- end -}}
{{- with $digests }}{{ toJson . }}{{ end -}}
{{- end -}}
`,
  ];
}

/** Names all the secrets that a fresh install lacks. What collects them stands beside it, so that neither works alone. */
export function missingSecrets(chart: string): string {
  return `{{- /* Notes a secret that is neither given nor live. Takes a list of the root context, its value's path and its name. */ -}}
{{- define "${chart}.missing" -}}
{{- $values := (index . 0).Values -}}
{{- $_ := set $values "missingSecrets" (set ($values.missingSecrets | default dict) (index . 1) (index . 2)) -}}
{{- end -}}

{{- /* Helm renders the first file last, so by now all of them are known. */ -}}
{{- with .Values.missingSecrets -}}
  {{- $names := list -}}
  {{- $flags := list -}}
  {{- range $path, $name := . -}}
    {{- $names = append $names $name -}}
    {{- $flags = append $flags (printf "--set-string '%s=VALUE'" $path) -}}
  {{- end -}}
  {{- fail (printf "no value for %s, and none is live: pass %s" (join ", " $names) (join " " $flags)) -}}
{{- end -}}
`;
}
