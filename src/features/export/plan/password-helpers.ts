import { LACKS_PASSWORDS, LIVE_VALUE } from '../../../objects/secrets/values.js';
import { quoted } from './template.js';

/** The named templates that fill passwords in. `sources` has, for each `OBJECT.NAME`, the action that says where it is live. */
export function passwordHelpers(chart: string, prefix: string, sources: Record<string, string>): string {
  const table = Object.entries(sources).map(([id, source]) => `{{- $_ := set $sources ${quoted(id)} ${source} -}}`);
  return `{{/*
Where each password stands in the cluster, as JSON. An empty namespace is the release's. The pattern must match the live
text once, and its group is the password. If you rename or move what holds a password, change its line here too.
*/}}
{{- define "${prefix}.livePasswords" -}}
{{- $sources := dict -}}
${table.join('\n')}
{{- toJson $sources -}}
{{- end -}}

{{/*
One password: from .Values.passwords, or else from the live object. Takes a list of the root context and OBJECT.NAME.
*/}}
{{- define "${prefix}.password" -}}
{{- $root := index . 0 -}}
{{- $id := index . 1 -}}
{{- $given := $root.Values.passwords -}}
{{- range splitList "." $id -}}
  {{- $given = index ($given | default dict) . -}}
{{- end -}}
{{- if kindIs "float64" $given -}}
  {{- fail (printf "passwords.%s was read as a number: put it in quotes" $id) -}}
{{- else if not (kindIs "invalid" $given) -}}
  {{- $given -}}
{{- else -}}
  {{- $source := get (include "${prefix}.livePasswords" $root | fromJson) $id | default (dict "path" list) -}}
  {{- $namespace := $source.namespace | default $root.Release.Namespace -}}
  {{- $at := "" -}}
  {{- if $source.name -}}
    {{- $at = lookup $source.apiVersion $source.kind $namespace $source.name -}}
  {{- end -}}
  {{- range $step := $source.path -}}
    {{- $next := "" -}}
    {{- if kindIs "map" $at -}}
      {{- $next = get $at (toString $step) -}}
    {{- else if kindIs "slice" $at -}}
      {{- range $index, $item := $at -}}
        {{- $name := toString $index -}}
        {{- if and (kindIs "string" $step) (kindIs "map" $item) -}}
          {{- $name = get $item "name" | toString -}}
        {{- end -}}
        {{- if eq $name (toString $step) -}}
          {{- $next = $item -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
    {{- $at = $next -}}
  {{- end -}}
  {{- $matches := list -}}
  {{- if $at -}}
    {{- $matches = regexFindAll $source.pattern (join "\\n" $at) -1 -}}
  {{- end -}}
  {{- if eq (len $matches) 1 -}}
    {{- regexReplaceAll $source.pattern (first $matches) "\${1}" -}}
  {{- else -}}
    {{- /* A cluster answers this with a list, even an empty one. */ -}}
    {{- if lookup "v1" "Secret" $root.Release.Namespace "" -}}
      {{- include "${chart}.missing" (list $root (print "passwords." $id) (printf "the password %s in %v %v" $id $source.kind $source.name)) -}}
    {{- end -}}
    {{- ${quoted(LIVE_VALUE)} -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/*
Any value as JSON, with a password in the place of each (password:OBJECT.NAME). Takes a list of the root context and the value.
*/}}
{{- define "${prefix}.withPasswords" -}}
{{- $root := index . 0 -}}
{{- $json := index . 1 | toJson -}}
{{- if not $root.KeepsStandIns -}}
  {{- range regexFindAll "\\\\(password:\\\\w+\\\\.\\\\w+\\\\)" $json -1 | uniq -}}
    {{- $password := include "${prefix}.password" (list $root (trimPrefix "(password:" . | trimSuffix ")")) -}}
    {{- $json = replace . (toJson $password | trimPrefix "\\"" | trimSuffix "\\"") $json -}}
  {{- end -}}
{{- end -}}
{{- $json -}}
{{- end -}}

{{/*
Without a cluster, as under "helm template", a password that is not given is unknown. This then gives a field that the API
server refuses, so applying such a render cannot overwrite the live password. Takes the root context and a list of OBJECT.NAME.
*/}}
{{- define "${prefix}.unlessPasswordsKnown" -}}
{{- $root := index . 0 -}}
{{- $isKnown := true -}}
{{- range $id := index . 1 -}}
  {{- $given := index (index ($root.Values.passwords | default dict) (splitList "." $id | first) | default dict) (splitList "." $id | last) -}}
  {{- $isKnown = and $isKnown (not (kindIs "invalid" $given)) -}}
{{- end -}}
{{- if not $isKnown -}}
  {{- if not (lookup "v1" "Secret" $root.Release.Namespace "") -}}
    generateName: ${quoted(LACKS_PASSWORDS)}
  {{- end -}}
{{- end -}}
{{- end -}}
`;
}
