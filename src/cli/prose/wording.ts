import type { Cluster } from '../../engine/cluster.js';
import { connectionArgs } from '../../helm/connection.js';
import { commandLine } from '../../model/text.js';

/** How this run's remedies are spelled, so that they work when pasted. */
export interface Wording {
  /** A command of `kubectl` or `helm`, aimed at this run's cluster. */
  command(tool: 'kubectl' | 'helm', ...words: string[]): string;
  /** One of our own commands, aimed likewise. */
  ours(...words: string[]): string;
  /** One of our flags, as it is added to this run's command line. */
  flag(name: string, value?: string, inHelm?: boolean): string;
  /** This command takes --recreate. */
  deploys: boolean;
}

export function wordingFor({ context, options }: Pick<Cluster, 'context' | 'options'>, postRenders = false): Wording {
  const [tool, ...name] = context.program.split(' ');
  const command: Wording['command'] = (program, ...words) =>
    commandLine([program, ...words, ...connectionArgs(options, program)]);
  return {
    command,
    ours: (...words) => command(tool === 'helm' ? 'helm' : 'kubectl', ...name, ...words),
    flag: (flag, value, inHelm = postRenders) => {
      const joined = value === undefined ? `--${flag}` : `--${flag}=${value}`;
      if (inHelm) return commandLine([`--post-renderer-args=${joined}`]);
      // The value of --exact is optional, and so must be attached.
      return commandLine(value === undefined || flag === 'exact' ? [joined] : [`--${flag}`, value]);
    },
    deploys: false,
  };
}
