import { resolve } from 'node:path';
import type { ConnectionFlags } from '../kube/connection.js';
import { UsageError } from '../util/errors.js';
import type { Caller, Terraform } from './caller.js';
import { CONNECTION_SETTINGS, helmConnection, mergeConnections } from './connection.js';

export interface ExplicitArguments extends ConnectionFlags {
  release?: string | undefined;
  write?: boolean | undefined;
  'dry-run'?: boolean | undefined;
}

/** What a post-renderer run is for. `offline` is a render that must work without a cluster. */
export interface Intent {
  mode: 'write' | 'dry-run' | 'offline';
  release: string;
  connection: ConnectionFlags;
  /** The caller is not Helm, and nobody said which cluster it works on. */
  clusterAssumed?: boolean;
}

/**
 * Decides from Helm's command line and our own arguments. `defaults` says what the kubeconfig makes of settings that
 * Helm was not given, so that naming the current context, say, is no contradiction.
 */
export function decideIntent(
  caller: Caller | undefined,
  explicit: ExplicitArguments,
  env: NodeJS.ProcessEnv,
  defaults: (connection: ConnectionFlags) => ConnectionFlags,
  terraform?: Terraform,
): Intent {
  const helms = helmConnection(env, caller?.args);
  if (!caller) return sdkIntent(explicit, helms, terraform);

  const { args } = caller;
  const [command, name] = args.positionals;
  const mode = modeOf(caller);
  if (explicit.write && mode !== 'write') throw contradiction('--write', 'this is a dry run');
  if (explicit['dry-run'] && mode === 'write') throw contradiction('--dry-run', `this is a real ${command}`);
  if (mode === 'offline') return { mode, release: explicit.release ?? name ?? '', connection: helms };

  const differs = (setting: (typeof CONNECTION_SETTINGS)[number], given: ConnectionFlags) => {
    const [ours, theirs] = [explicit[setting], given[setting]].map((value) =>
      setting === 'kubeconfig' && value ? resolve(String(value)) : String(value),
    );
    return ours !== theirs;
  };
  for (const setting of CONNECTION_SETTINGS) {
    if (explicit[setting] === undefined || !differs(setting, helms)) continue;
    const effective = mergeConnections(helms, defaults(helms));
    if (!differs(setting, effective)) continue;
    const value = setting === 'token' ? 'another' : (effective[setting] ?? 'none');
    throw contradiction(`--${setting}`, `Helm uses ${value}`);
  }

  const doubt = doubtAbout(caller);
  if (doubt && mode === 'write') return explicitIntent(explicit, helms, doubt);
  const release = doubt && explicit.release ? explicit.release : args.positionals.length > 2 ? name : undefined;
  if (release === undefined) return { mode: 'offline', release: '', connection: helms };
  if (explicit.release && explicit.release !== release)
    throw contradiction('--release', `Helm's release is "${release}"`);
  return { mode, release, connection: helms };
}

function modeOf({ args, major, forDiff }: Caller): Intent['mode'] {
  const [command] = args.positionals;
  const onServer = args.value('dry-run') === 'server' || args.isOn('validate');
  // The stored manifest has the guard, so a render without it would differ for ever.
  if (command === 'template') return onServer || (forDiff && args.isOn('is-upgrade')) ? 'dry-run' : 'offline';
  if (!args.dryRun) return 'write';
  return major === 4 && command === 'install' && !onServer ? 'offline' : 'dry-run';
}

function doubtAbout({ args }: Caller): string | undefined {
  if (args.unknown.length > 0)
    return `Helm was called with --${args.unknown[0]}, a flag that this kubectl-adopt does not know`;
  if (args.isOn('generate-name') || args.value('name-template'))
    return 'Helm makes up the release name, and does not tell it';
  const [command = ''] = args.positionals;
  const clear = ['install', 'upgrade', 'template'].includes(command) && args.positionals.length === 3;
  return clear ? undefined : "Helm's command line is ambiguous";
}

/** A program that embeds Helm has its own settings for the cluster, which need not be those of our environment. */
function sdkIntent(explicit: ExplicitArguments, helms: ConnectionFlags, terraform: Terraform | undefined): Intent {
  const named = Boolean(explicit.context || explicit.server || explicit.kubeconfig);
  if (terraform && !named) {
    throw new UsageError(
      'Terraform does not tell a post-renderer which cluster its provider works on, so nothing was changed',
      'Name that cluster in the args of postrender with --kubeconfig=FILE, --context=NAME or --server=URL, beside\n' +
        '--release=NAME, --namespace=NAMESPACE and --write.',
    );
  }
  // Helm's variables mean nothing to the provider.
  const connection = mergeConnections(explicit, terraform ? {} : helms);
  const intent = explicitIntent(explicit, connection, 'cannot tell which Helm command is calling');
  return { ...intent, mode: terraform?.plans ? 'dry-run' : intent.mode, clusterAssumed: !named };
}

function explicitIntent(explicit: ExplicitArguments, connection: ConnectionFlags, why: string): Intent {
  const { release, namespace, write } = explicit;
  if (release && namespace && (write || explicit['dry-run']))
    return { mode: write ? 'write' : 'dry-run', release, connection };
  throw new UsageError(
    `${why}, so nothing was changed`,
    'As a post-renderer, pass --release=NAME, --namespace=NAMESPACE and --write (or --dry-run), each after its own\n' +
      '--post-renderer-args, and --context=NAME for the cluster that the caller works on. By hand, run `kubectl adopt RELEASE [CHART]`.',
  );
}

function contradiction(flag: string, fact: string): UsageError {
  return new UsageError(
    `the post-renderer's ${flag} contradicts Helm: ${fact}. Nothing was changed`,
    `Drop ${flag} from --post-renderer-args: it is read from Helm's own command line.`,
  );
}
