/** values.yaml, and the file of each environment. */

import type { JsonMap } from '../../../util/json.js';
import { isMap } from '../../../util/json.js';
import type { ChartFile, Section } from './items.js';
import type { Passwords } from './passwords.js';
import type { SecretValues } from './secrets.js';
import { toYaml } from './template.js';
import type { Values } from './values.js';
import type { Environment } from './variants.js';

const FIRST_KEYS = ['enabled', 'replicas', 'image', 'images', 'env', 'resources'];

export const valuesFileOf = ({ name }: Pick<Environment, 'name'>) => `values-${name}.yaml`;

export function valuesFiles(
  values: Values,
  secrets: SecretValues,
  passwords: Passwords,
  { environments, includeSecrets }: { environments?: Environment[] | undefined; includeSecrets: boolean },
): ChartFile[] {
  const confidential = includeSecrets && (secrets.used || passwords.used);
  const secretSections = (environment: number | undefined): Section[] =>
    [
      secrets.used && {
        comment: '# A key without a value here, as text or in base64, takes that of the live Secret.\n',
        values: secrets.entries(environment),
      },
      passwords.used && {
        comment: '# Each fills its (password:OBJECT.NAME). One without a value here is read from the live object.\n',
        values: passwords.entries(environment),
      },
    ].filter((section) => section !== false);
  const comment =
    environments && '# What differs between the environments has no default: deploy with -f and the file of one.\n';
  return [
    {
      path: 'values.yaml',
      ...inSections(values.defaults, secretSections(confidential && !environments ? 0 : undefined), comment),
      confidential: confidential && !environments,
    },
    ...(environments ?? []).map((environment, index) => ({
      path: valuesFileOf(environment),
      ...inSections(values.overlays[index] ?? {}, confidential ? secretSections(index) : []),
      confidential,
    })),
  ];
}

function inSections(values: JsonMap, last: Section[], comment = ''): Pick<ChartFile, 'text' | 'sections'> {
  const rank = (key: string) => (FIRST_KEYS.includes(key) ? FIRST_KEYS.indexOf(key) : FIRST_KEYS.length);
  const ordered = (value: unknown) =>
    isMap(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => rank(a) - rank(b))) : value;
  const sections: Section[] = [
    ...Object.entries(values).map(([key, value]) => ({ values: { [key]: ordered(value) } })),
    ...last,
  ];
  const texts = sections.map((section) => (section.comment ?? '') + toYaml(section.values));
  return { sections, text: comment + (texts.join('\n') || '{}\n') };
}
