import * as v from 'valibot';
import { parseLabelSelector } from '../../objects/label-selector.js';
import { checkNamespace } from '../../objects/marks.js';
import { dryRunOption, typeName } from '../../task/options.js';
import { listOption, nonEmpty, parsedBy, requiredOption, switchOption, textOption } from '../../task/schema.js';
import { UsageError } from '../../util/errors.js';

export const exportOptions = v.strictObject({
  /** As `TYPE/NAME`. With none of these, `selector` and `app`, all that is unmanaged in the namespace. */
  objects: v.optional(v.array(typeName())),
  to: requiredOption({ helpValue: 'DIR', summary: 'A new or empty folder, which names the chart' }),
  update: switchOption({ summary: 'Add what is newly live to the chart or helmfile in --to, and keep your edits' }),
  selector: textOption(
    { char: 'l', summary: 'The unmanaged objects of the namespace with these labels' },
    parsedBy(parseLabelSelector),
  ),
  app: textOption({ helpValue: 'NAME', summary: 'One app whole, as `scan --apps` names it' }, nonEmpty),
  split: switchOption({ summary: 'Write a chart for each app, and a helmfile.yaml' }),
  allNamespaces: switchOption({ char: 'A', summary: 'With --split: the whole cluster' }),
  /** As `NAME=NAMESPACE[@CONTEXT]`. The library's `env` holds environment variables. */
  environments: listOption(
    {
      name: 'env',
      helpValue: 'NAME=NAMESPACE[@CONTEXT]',
      summary: 'Export these environments together, with a values file for each; repeatable',
    },
    parsedBy(parseEnvironment),
  ),
  skip: listOption({ helpValue: 'TYPE/NAME', summary: 'Leave this object out; repeatable' }, typeName()),
  includeSecrets: switchOption({ summary: 'Write passwords and the values of Secrets into values.yaml' }),
  dryRun: dryRunOption,
});
export type ExportRequest = v.InferOutput<typeof exportOptions>;

export function parseEnvironment(text: string): { name: string; namespace: string; context: string | undefined } {
  // A context's own name may hold "@", as kubeadm's does.
  const [, name, namespace, context] = /^([a-z\d][\w.-]{0,62})=([^@]+)(?:@(.+))?$/i.exec(text) ?? [];
  if (name && namespace) return { name, namespace: checkNamespace(namespace), context };
  throw new UsageError(
    `--env ${JSON.stringify(text)} is not NAME=NAMESPACE[@CONTEXT]`,
    'Write it as prod=shop or prod=shop@prod-cluster. NAME goes into the name of a file.',
  );
}

export function checkCombination({
  objects = [],
  selector,
  app,
  split,
  allNamespaces,
  environments = [],
}: ExportRequest): void {
  const refuse = (message: string, remedy = 'Leave one of them out.') => {
    throw new UsageError(message, remedy);
  };
  if (allNamespaces && !split)
    refuse('-A needs --split', 'One chart holds one namespace: add --split, or name it with -n.');
  if (allNamespaces && environments.length > 0) refuse('an environment is one namespace, so -A does not go with --env');
  if (split && (objects.length > 0 || (selector ?? app) !== undefined))
    refuse('--split takes every app, so it does not go with --app, -l or TYPE/NAME');
  if (app !== undefined && selector !== undefined) refuse('--app does not go with -l');
  const names = environments.map((text) => parseEnvironment(text).name.toLowerCase());
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) refuse(`--env names "${twice}" twice`, 'Give each environment a name of its own.');
}
