import { dig, isMap } from '../model/json.js';
import { type Path, shapeOf } from './path.js';

/** The lists of built-in kinds that a strategic merge patch merges item by item, and the field it matches them on. */
const MERGE_KEYS: [RegExp, string][] = [
  [/[cC]ontainers\.ports$/, 'containerPort'],
  [/^spec\.ports$/, 'port'],
  [/\.volumeMounts$/, 'mountPath'],
  [/\.volumeDevices$/, 'devicePath'],
  [/\.hostAliases$/, 'ip'],
  [/\.topologySpreadConstraints$/, 'topologyKey'],
  [/metadata\.ownerReferences$/, 'uid'],
  [
    /(?:[cC]ontainers|\.env|\.volumes|\.imagePullSecrets|\.resourceClaims|\.schedulingGates|\.matchConditions|^secrets|^webhooks)$/,
    'name',
  ],
];

export function mergeKeyOf(path: Path): string | undefined {
  const shape = shapeOf(path);
  return MERGE_KEYS.find(([pattern]) => pattern.test(shape))?.[1];
}

/** Names the items of these lists by `key`, or is undefined when that does not tell them apart. */
export function labelBy(key: string | undefined, ...lists: unknown[][]): ((item: unknown) => string) | undefined {
  if (key === undefined) return undefined;
  const label = (item: unknown) => {
    const protocol = /^(?:port|containerPort)$/.test(key) ? dig(item, 'protocol') : undefined;
    return `${key}=${dig(item, key)}${protocol && protocol !== 'TCP' ? `/${protocol}` : ''}`;
  };
  const distinct = (list: unknown[]) =>
    list.every((item) => isMap(item) && item[key] !== undefined) && new Set(list.map(label)).size === list.length;
  return lists.every(distinct) ? label : undefined;
}
