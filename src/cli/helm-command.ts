import type { Interfaces } from '@oclif/core';
import { HELM_FLAGS, type HelmArguments, parseHelmArguments } from '../helm/arguments.js';
import { HELM_CONNECTION_FLAGS, helmConnection } from '../helm/connection.js';
import { flagWords } from '../helm/pflag.js';
import { UsageError } from '../model/errors.js';
import { AdoptCommand } from './base.js';
import { openCluster } from './connection.js';
import { connectionFlags } from './flags.js';
import { flagTable, rejectEmpty } from './normalize-argv.js';
import { invokedAs } from './self.js';
import { nearest, unknownFlag } from './suggest.js';

const { 'insecure-skip-tls-verify': _helmsOwn, ...connection } = connectionFlags;
/** kubectl's connection flags, less the one whose name Helm has for chart repositories. */
export const helmConnectionFlags = connection;

/** A command that takes RELEASE CHART and Helm's own flags beside ours. */
export abstract class HelmCommand extends AdoptCommand {
  static override strict = false;

  /** Takes our flags out of the command line. Every other argument is one of `helm VERB`. */
  protected async readWithHelm<F extends typeof connection>(verb: string, definitions: F & Interfaces.FlagInput) {
    const table = flagTable(definitions);
    const isOurs = (name: string) => Object.hasOwn(definitions, name) && !HELM_CONNECTION_FLAGS.includes(name);
    const all = parseHelmArguments([verb, ...this.argv], (spelling, isLetter) => {
      const found = HELM_CONNECTION_FLAGS.includes(spelling) ? undefined : table(spelling, isLetter);
      return found && isOurs(found.name) ? found : undefined;
    });
    rejectEmpty(all.flags);
    const ours = all.flags.filter(({ name }) => isOurs(name));
    const { flags } = await this.read({ flags: definitions, args: {} }, flagWords(ours));
    const given = flags as Interfaces.InferredFlags<typeof connection>;
    return {
      flags: flags as Interfaces.InferredFlags<F>,
      release: releaseOf(all, this.id ?? verb, Object.keys(definitions)),
      helmArguments: all.omit(...Object.keys(definitions), ...HELM_CONNECTION_FLAGS),
      open: () => openCluster(given, helmConnection(process.env, all)),
    };
  }
}

function releaseOf(args: HelmArguments, command: string, own: string[]): string {
  const known = [...HELM_FLAGS, ...own];
  // A flag that resembles none of ours may be one of a newer Helm, which will judge it.
  const typo = args.unknown.find((flag) => nearest(flag, known) ?? args.positionals.length !== 3);
  if (typo) throw unknownFlag(typo, known, command);
  const [, name] = args.positionals;
  if (name !== undefined && args.positionals.length === 3) return name;
  throw new UsageError(
    `${command} needs a release name and a chart; a generated name cannot be stamped`,
    `Run \`${invokedAs()} ${command} RELEASE CHART [HELM FLAGS]\`.`,
  );
}
