import { UsageError } from '../util/errors.js';
import { groupOf, type Located } from './kubernetes.js';

/** An object as the user names it: `deploy/web` as kubectl reads it, or `Deployment/shop/web` as we print it. */
export interface TypeName {
  text: string;
  type: string;
  namespace: string | undefined;
  name: string;
}

/** Undefined when the text has neither form. */
export function parseTypeName(text: string): TypeName | undefined {
  const [, type, namespace, name] = /^([^/]+)\/(?:([^/]+)\/)?([^/]+)$/.exec(text) ?? [];
  return type && name ? { text, type: type.toLowerCase(), namespace, name } : undefined;
}

/** A kind, plural, singular or short name, which may go on with `.GROUP` or `.VERSION.GROUP`. */
export function isOfType(type: string, { kind, resource }: Pick<Located, 'kind' | 'resource'>): boolean {
  const [word = '', ...rest] = type.toLowerCase().split('.');
  if (![kind.toLowerCase(), resource.plural, ...(resource.aliases ?? [])].includes(word)) return false;
  const group = groupOf(resource.apiVersion);
  const qualifier = rest.join('.').replace(/^v\d+(?:(?:alpha|beta)\d+)?(?:\.|$)/, '');
  return qualifier === '' || `${group}.`.startsWith(`${qualifier}.`);
}

export function isNamedBy({ type, namespace, name }: TypeName, object: Omit<Located, 'apiVersion'>): boolean {
  return name === object.name && (namespace ?? object.namespace) === object.namespace && isOfType(type, object);
}

/** Several names with commas between them. A role's name may hold a comma, but no slash. */
export function requireTypeNames(text: string, what?: string): TypeName[] {
  return text.split(/,(?=[^,/]+\/)/).map((one) => requireTypeName(one, what));
}

/** `what` is the flag or the option that was given this text. */
export function requireTypeName(text: string, what?: string): TypeName {
  const parsed = parseTypeName(text);
  if (parsed && !/^\.\.?$/.test(parsed.name)) return parsed;
  throw new UsageError(
    what ? `${what} names no object: ${JSON.stringify(text)}` : `${JSON.stringify(text)} is not TYPE/NAME`,
    'Give it as TYPE/NAME, such as deploy/web or Deployment/shop/web.',
  );
}
