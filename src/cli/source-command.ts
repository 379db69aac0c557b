import { existsSync } from 'node:fs';
import { parseTypeName } from '../objects/type-name.js';
import type { OptionsSchema } from '../task/schema.js';
import { UsageError } from '../util/errors.js';
import { asList, type JsonMap } from '../util/json.js';
import { AdoptCommand, type Invocation } from './base.js';
import { operand, releaseArg } from './flags.js';
import { invokedAs } from './self.js';

/** A command that takes a release, and its objects from a chart, from manifests or from what the release has stored. */
export abstract class SourceCommand extends AdoptCommand {
  static override strict = false;
  static override args = {
    release: releaseArg,
    chart: operand('Chart folder, archive, repo/name or OCI reference; or objects of the release, as TYPE/NAME'),
  };

  protected override operandOptions([release, ...rest]: string[]): JsonMap {
    const [chart = '', extra] = rest;
    if (extra === undefined) return { release, chart: rest[0] };
    if (parseTypeName(chart) && !existsSync(chart)) return { release, objects: rest };
    throw new UsageError(`Unexpected argument: ${extra}`, `See \`${invokedAs()} ${this.id} --help\`.`);
  }

  /** As in Helm and in kubectl, `-f` names values with a chart, and manifests without one. */
  protected override async invocation(schema: OptionsSchema): Promise<Invocation> {
    const { options, flags } = await super.invocation(schema);
    const { filename: files, recursive } = flags;
    if (options.chart === undefined) return { flags, options: { ...options, files, recursive } };
    const helmArgs = [...asList(files).map((file) => `--values=${file}`), ...asList(options.helmArgs)];
    return { flags, options: { ...options, helmArgs } };
  }
}
