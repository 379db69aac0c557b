import { commandLine } from '../util/text.js';
import type { Wording } from '../util/wording.js';
import type { Cluster } from './cluster.js';
import { connectionArgs } from './connection.js';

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
