/**
 * A change of a ConfigMap or Secret rolls the pods through a checksum in their annotations. The live pods have none, and
 * adding one would replace them. So each checksum appears only from the first change on.
 */

import { createHash } from 'node:crypto';
import { referencesOf } from '../../../objects/apps/references.js';
import { isConfiguration, keyOf } from '../../../objects/kubernetes.js';
import { metadataOf } from '../../../objects/typed.js';
import { podTemplateOf } from '../../../objects/workloads/workloads.js';
import { unique } from '../../../util/collections.js';
import { asMap } from '../../../util/json.js';
import { type ChartScope, nameAction } from './actions.js';
import { quoted, withBlock } from './template.js';
import { isSame, present } from './values.js';
import type { Aligned } from './variants.js';

const LENGTH = 16;
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

export class Checksums {
  private readonly byKey: Map<string, Aligned>;
  private isUsed = false;

  constructor(
    private readonly chart: string,
    private readonly scope: ChartScope,
    /** The file of each template. */
    private readonly files: Map<Aligned, string>,
  ) {
    const configs = [...files.keys()].filter(isConfiguration);
    this.byKey = new Map(
      configs.flatMap((one) =>
        present(one.variants).map((variant) => [`${variant.environment} ${keyOf(variant)}`, one]),
      ),
    );
  }

  /** The lines of a workload's template that give its pods' annotations. */
  annotations(workload: Aligned, key: string[], fromValues: string): string[] {
    const uses = unique(
      present(workload.variants).flatMap((variant) =>
        referencesOf(variant, variant.manifest).flatMap(
          (ref) => this.byKey.get(`${variant.environment} ${keyOf(ref)}`) ?? [],
        ),
      ),
    );
    const live = present(workload.variants).map(
      ({ manifest }) => metadataOf(podTemplateOf(workload, manifest)).annotations,
    );
    if (uses.length === 0) return withBlock('annotations', fromValues, live);
    this.isUsed = true;
    const adopted = workload.variants.map((variant, index) => variant && checksumOf(uses, index));
    const names = workload.variants.map((variant) => variant?.name);
    const fields = [
      `"kind" ${quoted(workload.kind)}`,
      `"name" ${(!isSame(names) && nameAction(names, this.scope)) || quoted(present(names)[0] ?? '')}`,
      '"uses" $uses',
      `"exported" ${isSame(adopted) ? quoted(present(adopted)[0] ?? '') : this.scope.values.put(adopted, [...key, 'exportedChecksum'])}`,
    ];
    return [
      `{{- $uses := list ${uses.map((one) => quoted(this.files.get(one) ?? '')).join(' ')} }}`,
      `{{- $workload := dict ${fields.join(' ')} }}`,
      ...withBlock(
        'annotations',
        `include "${this.chart}.podAnnotations" (list $ $workload ${fromValues}) | fromJson`,
        live,
      ),
    ];
  }

  get helper(): string | undefined {
    if (!this.isUsed) return undefined;
    return `{{/*
A pod's annotations as JSON, with checksums that roll the pods when a ConfigMap or a Secret changes.
Takes a list of the root context, the workload and the annotations from the values.

A checksum is left out until the first change, so that adopting replaces no pod. For ConfigMaps, "exported" is the
checksum at the time of the export. Secrets, and ConfigMaps with a password, are compared with the live ones, whose
uids keep the checksum from giving a value away.
*/}}
{{- define "${this.chart}.podAnnotations" -}}
{{- $root := index . 0 -}}
{{- $workload := index . 1 -}}
{{- $annotations := index . 2 | default dict | deepCopy -}}
{{- $config := "" -}}
{{- $secrets := "" -}}
{{- $changed := false -}}
{{- $namespace := "" -}}
{{- range $workload.uses -}}
  {{- $object := include (print $root.Template.BasePath "/" .) $root | fromYaml -}}
  {{- $isSecret := not (empty $object) -}}
  {{- if eq ($object.kind | toString) "ConfigMap" -}}
    {{- $plain := include (print $root.Template.BasePath "/" .) (set (omit $root "") "KeepsStandIns" true) | fromYaml -}}
    {{- $isSecret = not (deepEqual $plain.data $object.data) -}}
    {{- range list $plain.data $plain.binaryData -}}
      {{- range $key, $value := . -}}
        {{- $config = printf "%s%s=%s;" $config $key ($value | toString | sha256sum) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- if $isSecret -}}
    {{- $namespace = $object.metadata.namespace | default $root.Release.Namespace -}}
    {{- with $live := lookup "v1" $object.kind $namespace $object.metadata.name -}}
      {{- $secrets = print $secrets $live.metadata.uid (toJson $object.data) -}}
      {{- range $key, $value := $object.data -}}
        {{- $changed = or $changed (ne $value (get ($live.data | default dict) $key)) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- $config = $config | sha256sum | trunc ${LENGTH} -}}
{{- if ne $config $workload.exported -}}
  {{- $_ := set $annotations "checksum/configmaps" $config -}}
{{- end -}}
{{- if $secrets -}}
  {{- $live := lookup "apps/v1" $workload.kind $namespace $workload.name -}}
  {{- if or $changed (dig "spec" "template" "metadata" "annotations" "checksum/secrets" "" $live) -}}
    {{- $_ := set $annotations "checksum/secrets" ($secrets | sha256sum | trunc ${LENGTH}) -}}
  {{- end -}}
{{- end -}}
{{- toJson $annotations -}}
{{- end -}}
`;
  }
}

/** What the named template computes for the ConfigMaps as they are in one environment. */
function checksumOf(uses: Aligned[], environment: number): string {
  const manifests = present(
    uses.filter(({ kind }) => kind === 'ConfigMap').map(({ variants }) => variants[environment]?.manifest),
  );
  const entries = manifests
    .flatMap(({ data, binaryData }) => [asMap(data), asMap(binaryData)])
    .flatMap((map) =>
      Object.keys(map)
        .sort()
        .map((key) => `${key}=${sha256(String(map[key] ?? ''))};`),
    );
  return sha256(entries.join('')).slice(0, LENGTH);
}
