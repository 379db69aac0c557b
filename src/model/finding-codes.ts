export const SEVERITIES = ['refuse', 'warn', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** We refuse where our stamp is what lets a loss happen, where an adopted object would be lost, or Helm would fail. */
export const DEFAULT_SEVERITY = {
  'secret-overwrite': 'refuse',
  'selector-merge': 'refuse',
  'container-merge': 'refuse',
  'crd-overwrite': 'refuse',
  'loses-adopted': 'refuse',
  'helm-fails': 'refuse',
  cascade: 'warn',
  delete: 'warn',
  restart: 'info',
  twin: 'warn',
  'left-behind': 'warn',
  contested: 'warn',
  unguarded: 'warn',
} as const satisfies Record<string, Severity>;

export type FindingCode = keyof typeof DEFAULT_SEVERITY;
export const FINDING_CODES = Object.keys(DEFAULT_SEVERITY) as FindingCode[];
