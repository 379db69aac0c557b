import { closeSync, openSync, unlinkSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { ConnectionFlags } from '../kube/connection.js';
import { once } from '../system/async.js';
import type { RunContext } from '../system/context.js';
import { causeOf } from '../system/files.js';
import type { Finished, RunOptions } from '../system/process.js';
import { scratchFolder } from '../system/scratch.js';
import { Failure, UsageError } from '../util/errors.js';
import { commandLine, withoutPassword } from '../util/text.js';
import type { HelmArguments } from './arguments.js';
import { askHelm, QUESTIONS } from './ask.js';
import { childConnection } from './connection.js';
import { flagsWith } from './flags.js';
import { flagWords } from './pflag.js';

export interface HelmVersion {
  major: number;
  minor: number;
}

export interface HelmOptions extends Omit<RunOptions, 'stdio'> {
  /** Helm shares our stdin and these streams, where the context allows it. Otherwise its output is captured. */
  inherit?: 'all' | 'stderr' | undefined;
  /** While this says so, Helm's error is not shown but returned as `stderr`. Warnings and prompts still pass. */
  holdsError?: (() => boolean) | undefined;
  /** Contents that Helm can open, each at its `descriptorPath`. */
  files?: Buffer[] | undefined;
}

const REMEDY = 'Install Helm 3.14 or later, or set HELM_BIN to its path.';
/** The user's post-renderer may be given a secret too. Our own gets only paths and its hidden command. */
const SECRET_FLAG = new RegExp(`^(--(?:${flagsWith('secret').join('|')})=|--post-renderer-args=(?!/|__)).*`, 's');
const FIRST_FREE_DESCRIPTOR = 3;

export const descriptorPath = (index: number): string => `/dev/fd/${FIRST_FREE_DESCRIPTOR + index}`;

export class HelmMissing extends Failure {}

function missing(env: NodeJS.ProcessEnv, error: unknown): HelmMissing {
  return new HelmMissing(`cannot run ${env.HELM_BIN || 'helm'}: ${causeOf(error)}`, REMEDY);
}

/** The same run, in which Helm is this executable. */
export function usingHelm(program: string, context: RunContext): RunContext {
  return { ...context, env: { ...context.env, HELM_BIN: program } };
}

/** The Helm program, aimed at one cluster. */
export class Helm {
  constructor(
    readonly context: RunContext,
    readonly connection: ConnectionFlags = {},
  ) {}

  readonly version = once(async (): Promise<HelmVersion> => {
    const [, major, minor] = (/\bv?(\d+)\.(\d+)/.exec(await this.ask('version')) ?? []).map(Number);
    if (major === undefined || minor === undefined) throw new Failure('`helm version` printed no version', REMEDY);
    if (!isAtLeast({ major, minor }, 3, 14)) throw new Failure(`Helm ${major}.${minor} is too old`, REMEDY);
    return { major, minor };
  });

  /** Helm reads its flags before it prints its help, so this tells without a write whether it takes them. */
  async checkFlags({ positionals: [command = ''], flags }: HelmArguments): Promise<void> {
    const { code, stderr } =
      flags.length > 0 ? await this.run([command, ...flagWords(flags), '--help']) : { code: 0, stderr: '' };
    const cause = /^Error: (.*)/m.exec(stderr)?.[1];
    if (code !== 0)
      throw new UsageError(
        `helm ${command}: ${cause ?? 'it does not take these flags'}`,
        `See \`helm ${command} --help\`.`,
      );
  }

  /** The folders where Helm looks for plugins, as one PATH-like text. */
  readonly pluginFolders = once(async () => {
    const { HELM_PLUGINS } = this.context.env;
    return HELM_PLUGINS || this.ask('plugins');
  });

  /** Runs a Helm that connects exactly as we do. `options.env` adds to its environment. */
  async runOnCluster([command = '', ...rest]: string[], options: HelmOptions = {}): Promise<Finished> {
    const kubeconfig = this.connection.kubeconfig ?? (await this.inlineKubeconfig());
    const { variables, flags } = childConnection({ ...this.connection, kubeconfig });
    return this.run([command, ...flagWords(flags), ...rest], { ...options, env: { ...variables, ...options.env } });
  }

  /** Helm sets HELM_BIN for its plugins, so `helm adopt` uses the Helm that called it. */
  async run(args: string[], { inherit, holdsError, files = [], ...options }: HelmOptions = {}): Promise<Finished> {
    const { env, debug, childOutput } = this.context;
    const program = env.HELM_BIN || 'helm';
    debug?.(commandLine([program, ...args.map((arg) => withoutPassword(arg.replace(SECRET_FLAG, '$1(hidden)')))]));
    const shared = inherit && childOutput === 'inherit' ? 'inherit' : undefined;
    const descriptors = files.map((content) => this.unnamedFile(content));
    const stdio = [
      options.input ? 'pipe' : (shared ?? 'ignore'),
      inherit === 'all' ? shared : 'pipe',
      holdsError ? 'pipe' : shared,
      ...descriptors,
    ] as const;
    const filterStderr = shared && holdsError && holdingError(holdsError, this.context.writeStderr);
    const { runProgram } = await import('../system/process.js');
    try {
      return await runProgram(program, args, {
        ...options,
        env: { ...env, ...options.env },
        stdio: [...stdio],
        filterStderr,
      });
    } catch (error) {
      options.signal?.throwIfAborted();
      throw missing(env, error);
    } finally {
      for (const descriptor of descriptors) closeSync(descriptor);
    }
  }

  private async ask(question: keyof typeof QUESTIONS): Promise<string> {
    const { env, debug } = this.context;
    debug?.(commandLine([env.HELM_BIN || 'helm', ...QUESTIONS[question]]));
    return askHelm(env, question).catch((error: unknown) => Promise.reject(missing(env, error)));
  }

  private readonly inlineKubeconfig = once(async () => {
    if (!this.connection.inlineKubeconfig) return undefined;
    const file = join(scratchFolder(this.context), 'kubeconfig');
    writeFileSync(file, this.connection.inlineKubeconfig, { mode: 0o600 });
    return file;
  });

  /** The file loses its name before it gets its content, so not even SIGKILL leaves values on the disk. */
  private unnamedFile(content: Buffer): number {
    const path = join(scratchFolder(this.context), 'values');
    const descriptor = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    writeSync(descriptor, content, 0, content.length, 0);
    return descriptor;
  }
}

/** Passes a stream on to `write` up to Helm's error, and gives back the rest. */
function holdingError(holds: () => boolean, write: RunContext['writeStderr']): (chunk: Buffer) => Buffer {
  let failed = false;
  return (chunk) => {
    const start = failed ? 0 : holds() ? chunk.toString('latin1').search(/^Error: /m) : -1;
    failed = start !== -1;
    const passed = failed ? start : chunk.length;
    if (passed > 0) write?.(chunk.subarray(0, passed));
    return chunk.subarray(passed);
  };
}

export function isAtLeast(version: HelmVersion, major: number, minor: number): boolean {
  return version.major > major || (version.major === major && version.minor >= minor);
}
