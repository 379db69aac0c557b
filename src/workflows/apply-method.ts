import { type HelmArguments, isTrue } from '../helm/arguments.js';
import { HelmMissing, helmVersion } from '../helm/program.js';
import { hasCode } from '../kube/api-error.js';
import { once } from '../system/async.js';
import type { Session } from './session.js';

export type Method = 'server' | 'client' | 'replace';

/** How the Helm that comes next will write. */
export interface Applier {
  /** What it does unless the release's history says otherwise. This costs no request. */
  likely(): Promise<Method>;
  actual(): Promise<Method>;
  forceConflicts: boolean;
  replaces: boolean;
}

export function applierFor(session: Session, args: HelmArguments, knownMajor?: number): Applier {
  const replaces = args.isOn('force') || args.isOn('force-replace');
  const setting = args.value('server-side') ?? (args.positionals[0] === 'install' ? 'true' : 'auto');
  const likely = once(async (): Promise<Method> => {
    if (replaces) return 'replace';
    const major = knownMajor ?? (await installedMajor(session));
    return major >= 4 && (setting === 'auto' || isTrue(setting)) ? 'server' : 'client';
  });
  const actual = once(async (): Promise<Method> => {
    const method = await likely();
    if (method !== 'server' || setting !== 'auto') return method;
    // Helm 4 keeps applying client-side to a release that was last applied that way, as by Helm 3.
    const stored = await storedIfReadable(session);
    return stored && !stored.latest.serverSide ? 'client' : 'server';
  });
  return { likely, actual, replaces, forceConflicts: args.isOn('force-conflicts') };
}

/** Null when we may not read it. For predictions only, where it can then be taken for a new release. */
export async function storedIfReadable(session: Session) {
  if (/^(?:sql|memory)$/.test(process.env.HELM_DRIVER ?? '')) return null;
  return session.stored().catch((error: unknown) => {
    if (hasCode(error, 403)) return null;
    throw error;
  });
}

async function installedMajor(session: Session): Promise<number> {
  try {
    return (await helmVersion()).major;
  } catch (error) {
    if (!(error instanceof HelmMissing) || process.env.HELM_BIN) throw error;
    session.warn('helm is not on PATH, so objects are checked as Helm 4 would apply them; set HELM_BIN to choose');
    return 4;
  }
}
