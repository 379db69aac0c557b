import type { Method } from '../objects/compare/prediction.js';
import { once } from '../system/async.js';
import { warning } from '../util/findings.js';
import type { HelmArguments } from './arguments.js';
import { type Cluster, historyIfReadable, type TargetRelease } from './cluster.js';
import { type Flag, isTrue } from './pflag.js';
import { HelmMissing } from './program.js';

/** How the Helm that comes next will write. */
export interface HelmApplyMode {
  major(): Promise<number>;
  /** What it does unless the release's history says otherwise. This costs no request. */
  likely(): Promise<Method>;
  actual(): Promise<Method>;
  /** Helm 4 will not replace objects while it applies server-side. */
  isContradictory(): Promise<boolean>;
  forceConflicts: boolean;
  replaces: boolean;
  createsNamespace: boolean;
  /** It rolls back by itself when it fails. */
  atomic: boolean;
  /** The same Helm with these flags too. */
  with(flags: Flag[]): HelmApplyMode;
}

export function helmApplyMode(target: TargetRelease, args: HelmArguments, knownMajor?: number): HelmApplyMode {
  const replaces = args.isAnyOn('replaces');
  const setting = args.value('server-side') ?? (args.positionals[0] === 'install' ? 'true' : 'auto');
  const major = once(async () => knownMajor ?? installedMajor(target.cluster));
  const mayBeServerSide = async () => (await major()) >= 4 && (setting === 'auto' || isTrue(setting));
  const isServerSide = once(async () => {
    if (!(await mayBeServerSide())) return false;
    // Helm 4 keeps applying client-side to a release that was last applied that way, as by Helm 3.
    return setting !== 'auto' || ((await historyIfReadable(target))?.latest.serverSide ?? true);
  });
  const method = (serverSide: () => Promise<boolean>) => async (): Promise<Method> =>
    replaces ? 'replace' : (await serverSide()) ? 'server' : 'client';
  return {
    major,
    likely: method(mayBeServerSide),
    actual: method(isServerSide),
    isContradictory: async () => replaces && (await isServerSide()),
    with: (flags) => helmApplyMode(target, args.add(...flags), knownMajor),
    replaces,
    createsNamespace: args.isOn('create-namespace'),
    atomic: args.isAnyOn('atomic'),
    forceConflicts: args.isOn('force-conflicts'),
  };
}

async function installedMajor({ helm, context }: Cluster): Promise<number> {
  try {
    return (await helm.version()).major;
  } catch (error) {
    if (!(error instanceof HelmMissing) || context.env.HELM_BIN) throw error;
    context.warn(
      warning(
        'assumed',
        'helm is not on PATH, so objects are checked as Helm 4 would apply them; set HELM_BIN to choose',
      ),
    );
    return 4;
  }
}
