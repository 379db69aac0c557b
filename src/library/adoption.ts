import { wordingFor } from '../cli/prose/wording.js';
import { applyResult, deployResult } from '../cli/reports/adoption.js';
import { undoResult, unguardResult } from '../cli/reports/amendment.js';
import { targetRelease } from '../engine/cluster.js';
import { UsageError } from '../model/errors.js';
import type { AdoptionOptions, WriteOptions } from '../model/options.js';
import type { WithFindings } from '../model/report.js';
import type { AdoptionReport, UndoReport, UnguardReport } from '../model/reports/adoption.js';
import { apply } from '../operations/apply.js';
import { deploy } from '../operations/deploy.js';
import { undo as undoAdoption } from '../operations/undo.js';
import { unguard as removeGuard } from '../operations/unguard.js';
import { call, callOnSource, helmArgumentsOf } from './call.js';
import type { ChartOptions, ReleaseOptions, SourceOptions } from './options.js';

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
