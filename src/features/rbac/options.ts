import * as v from 'valibot';
import { checkNamespace } from '../../objects/marks.js';
import { releaseName, sourceEntries, typeName } from '../../task/options.js';
import { listOption, parsedBy, requiredOption, switchOption, textOption } from '../../task/schema.js';
import { UsageError } from '../../util/errors.js';

export interface ServiceAccount {
  namespace: string;
  name: string;
}

export function parseServiceAccount(text: string): ServiceAccount {
  const [, namespace, name] = /^([^:]+):([a-z0-9](?:[-.a-z0-9]*[a-z0-9])?)$/.exec(text) ?? [];
  if (namespace && name) return { namespace: checkNamespace(namespace), name };
  throw new UsageError(`${JSON.stringify(text)} does not name a service account`, 'Give it as NAMESPACE:NAME.');
}

export const rbacOptions = v.strictObject({
  ...sourceEntries,
  serviceAccount: requiredOption(
    { helpValue: 'NS:NAME', summary: 'Service account to bind' },
    parsedBy(parseServiceAccount),
  ),
  moveFrom: listOption(
    { helpValue: '[NS/]NAME', commas: true, summary: 'Also cover --move-from this release; repeatable' },
    releaseName,
  ),
  renameTo: textOption({ helpValue: '[NS/]NAME', summary: 'Also cover renaming RELEASE to this' }, releaseName),
  recreate: listOption(
    { helpValue: 'TYPE/NAME', summary: 'Also cover --recreate of this object; repeatable' },
    typeName('--recreate'),
  ),
  guard: switchOption({
    name: 'no-guard',
    summary: "Cover only an adoption with --no-guard, which needs no right on Helm's records",
  }),
  disown: switchOption({ summary: 'Also cover disown' }),
  lock: switchOption({ summary: 'Also cover lock, and lock --remove' }),
});

/** The commands to cover beside adoption. */
export type RbacScope = Pick<
  v.InferOutput<typeof rbacOptions>,
  'moveFrom' | 'recreate' | 'renameTo' | 'guard' | 'disown' | 'lock'
>;
