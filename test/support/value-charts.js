import { toYaml } from './scenario.js';

export const isMap = (value) => value?.constructor === Object;

/** Lays one piece of a values file over another. */
export const merged = (a, b) =>
  isMap(a) && isMap(b)
    ? { ...a, ...Object.fromEntries(Object.entries(b).map(([key, value]) => [key, merged(a[key], value)])) }
    : b;

/** What a team might have changed in a chart of `helm create`. */
export const CREATED_SETTINGS = [
  { fullnameOverride: 'legacy' },
  { replicaCount: 5 },
  { image: { repository: 'mirror.test:5000/team/shop' } },
  { image: { tag: '2.4' } },
  { resources: { limits: { memory: '2Gi' }, requests: { cpu: '250m' } } },
  { nodeSelector: { disk: 'ssd' } },
  { tolerations: [{ key: 'dedicated', operator: 'Exists' }] },
  { podAnnotations: { 'prometheus.io/scrape': 'true' } },
  { service: { type: 'NodePort', port: 8080 } },
  {
    ingress: {
      enabled: true,
      className: 'edge',
      hosts: ['a', 'b'].map((name) => ({ host: `${name}.shop.test`, paths: [{ path: '/api', pathType: 'Prefix' }] })),
      tls: [{ secretName: 'shop-tls', hosts: ['a.shop.test'] }],
    },
  },
  { livenessProbe: { httpGet: { path: '/healthz' } } },
];

const COMPONENT = `{{- $own := .Values.NAME }}
{{- if $own.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Values.fullnameOverride | default .Release.Name }}-NAME
  labels: {{ merge (dict "app" "NAME") .Values.global.labels | toJson }}
spec:
  replicas: {{ $own.replicas }}
  revisionHistoryLimit: {{ $own.history }}
  minReadySeconds: {{ $own.minReady }}
  selector:
    matchLabels: {app: NAME}
  template:
    metadata:
      labels: {app: NAME}
      annotations: {{ toJson $own.podAnnotations }}
    spec:
      {{- with $own.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      {{- if $own.hostNetwork }}
      hostNetwork: true
      {{- end }}
      nodeSelector: {{ $own.nodeSelector | default .Values.global.nodeSelector | toJson }}
      tolerations: {{ toJson $own.tolerations }}
      securityContext: {{ toJson $own.securityContext }}
      containers:
        - name: NAME
          image: "{{ $own.image.registry | default .Values.global.registry }}/{{ $own.image.repository }}:{{ $own.image.tag | default "1.0" }}{{ with $own.image.digest }}@{{ . }}{{ end }}"
          imagePullPolicy: {{ $own.image.pullPolicy }}
          args:
            - --listen=:{{ $own.port }}
            - --log={{ $own.log.level }},{{ $own.log.format }}
            {{- range $feature, $on := $own.features }}
            {{- if $on }}
            - --with-{{ $feature }}
            {{- end }}
            {{- end }}
            {{- range $flag, $value := $own.extraArgs }}
            - --{{ $flag }}={{ $value }}
            {{- end }}
          env:
            - {name: WORKERS, value: {{ quote $own.workers }}}
            {{- range $name, $value := $own.env }}
            - {name: {{ $name }}, value: {{ quote $value }}}
            {{- end }}
          resources: {{ toJson $own.resources }}
          {{- if $own.probe.enabled }}
          readinessProbe:
            httpGet: {path: {{ $own.probe.path }}, port: {{ $own.port }}}
            periodSeconds: {{ $own.probe.period }}
            timeoutSeconds: {{ $own.probe.timeout }}
          {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Values.fullnameOverride | default .Release.Name }}-NAME
  annotations: {{ toJson $own.service.annotations }}
spec:
  type: {{ $own.service.type }}
  selector: {app: NAME}
  ports: [{port: {{ $own.service.port }}, targetPort: {{ $own.port }}}]
{{- if $own.pdb.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Values.fullnameOverride | default .Release.Name }}-NAME
spec:
  maxUnavailable: {{ $own.pdb.maxUnavailable }}
  selector:
    matchLabels: {app: NAME}
{{- end }}
{{- end }}
`;

const componentValues = (name) => ({
  enabled: true,
  replicas: 1,
  history: 5,
  port: 8080,
  workers: 4,
  minReady: 0,
  priorityClassName: '',
  hostNetwork: false,
  image: { registry: '', repository: `shop/${name}`, tag: '', digest: '', pullPolicy: 'IfNotPresent' },
  log: { level: 'info', format: 'text' },
  features: { cache: false, tracing: false, audit: false, gzip: true },
  extraArgs: {},
  env: {},
  podAnnotations: {},
  nodeSelector: {},
  tolerations: [],
  securityContext: { runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000, runAsNonRoot: true },
  resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '128Mi' } },
  probe: { enabled: true, path: '/ready', period: 15, timeout: 2 },
  service: { type: 'ClusterIP', port: 80, annotations: {} },
  pdb: { enabled: false, maxUnavailable: 1 },
});

/** A chart in the shape of a large project's, with 40 values for each component, and what a team changed in its first three. */
export function largeChart(components) {
  const names = Array.from({ length: components }, (_, index) => `part${String.fromCharCode(97 + index)}`);
  const values = { fullnameOverride: '', global: { registry: 'registry.test', labels: {}, nodeSelector: {} } };
  for (const name of names) values[name] = componentValues(name);
  const templates = names.map((name) => [`templates/${name}.yaml`, COMPONENT.replaceAll('NAME', name)]);
  const settings = [
    { fullnameOverride: 'old' },
    { global: { registry: 'mirror.test' } },
    { global: { labels: { team: 'payments' } } },
    { parta: { replicas: 3 } },
    { parta: { image: { tag: '2.4', digest: `sha256:${'a'.repeat(64)}` } } },
    { parta: { extraArgs: { 'max-body': '10m', zone: 'eu' } } },
    { parta: { log: { format: 'json' } } },
    { partb: { env: { MODE: 'fast' } } },
    { partb: { features: { tracing: true } } },
    { partb: { pdb: { enabled: true, maxUnavailable: 2 } } },
    { partb: { resources: { requests: { cpu: null } } } },
    { partc: { features: { gzip: false } } },
    { partc: { resources: { limits: { memory: '2Gi' } } } },
    { partc: { priorityClassName: 'high' } },
  ];
  return { files: { 'values.yaml': toYaml(values), ...Object.fromEntries(templates) }, settings };
}
