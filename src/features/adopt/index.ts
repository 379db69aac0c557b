import { deploy } from '../../adoption/deploy.js';
import { applyResult, deployResult } from '../../adoption/report.js';
import type { AdoptionReport } from '../../adoption/schema.js';
import { targetRelease } from '../../cluster/cluster.js';
import { wordingFor } from '../../cluster/wording.js';
import { UsageError } from '../../model/errors.js';
import type { AdoptionOptions, WriteOptions } from '../../model/options.js';
import type { WithFindings } from '../../report/schema.js';
import { call, callOnSource, helmArgumentsOf } from '../../task/call.js';
import type { ChartOptions, ReleaseOptions, SourceOptions } from '../../task/options.js';
import { undoResult, unguardResult } from '../undo/report.js';
import type { UndoReport, UnguardReport } from '../undo/schema.js';
import { undo as undoAdoption } from '../undo/undo.js';
import { unguard as removeGuard } from '../undo/unguard.js';
import { apply } from './apply.js';

export type AdoptOptions = SourceOptions & Omit<AdoptionOptions, 'recreate'> & WriteOptions;
export type DeployOptions = ReleaseOptions & ChartOptions & AdoptionOptions & WriteOptions & { chart: string };

/** Stamps the release's ownership on the live objects that nobody owns, as the bare command does. */
export async function adopt(options: AdoptOptions): Promise<WithFindings<AdoptionReport>> {
  return callOnSource(options, async (target, source, wording) =>
    applyResult(await apply(target, source, helmArgumentsOf('upgrade', options), options), source, options, wording),
  );
}

/** Checks, adopts, runs `helm install` with the guard, and reads the result back. */
export async function install(options: DeployOptions): Promise<WithFindings<AdoptionReport>> {
  return runHelm('install', options, []);
}

/** The same with `helm upgrade`. `install` is its `--install`. */
export async function upgrade(
  options: DeployOptions & { install?: boolean | undefined },
): Promise<WithFindings<AdoptionReport>> {
  return runHelm('upgrade', options, options.install ? ['install'] : []);
}

function runHelm(verb: string, options: DeployOptions, switches: string[]): Promise<WithFindings<AdoptionReport>> {
  return call(options, async (cluster) => {
    if (!options.chart) throw new UsageError(`${verb} needs a chart`, 'Set the option `chart`.');
    const flags = [...switches, ...(options.dryRun ? ['dry-run'] : [])].map((name) => ({
      name,
      value: name === 'dry-run' ? 'server' : undefined,
    }));
    const outcome = await deploy(
      targetRelease(cluster, options.release),
      helmArgumentsOf(verb, options).add(...flags),
      options,
    );
    return deployResult(outcome, wordingFor(cluster));
  }) as Promise<WithFindings<AdoptionReport>>;
}

/** Puts back the labels, annotations and field managers from before adoption. */
export async function undo(options: SourceOptions & WriteOptions): Promise<WithFindings<UndoReport>> {
  return callOnSource(options, async (target, source, wording) =>
    undoResult(await undoAdoption(target, source, options), wording),
  );
}

/** Lets Helm delete the adopted objects from now on. */
export async function unguard(options: SourceOptions & WriteOptions): Promise<WithFindings<UnguardReport>> {
  return callOnSource(options, async (target, source, wording) =>
    unguardResult(await removeGuard(target, source, options), wording),
  );
}
