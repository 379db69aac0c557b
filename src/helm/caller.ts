import { readFileSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { type HelmArguments, parseHelmArguments } from './arguments.js';

/** The Helm process whose post-renderer we are. Helm tells a post-renderer nothing, so its command line is the source. */
export interface Caller {
  pid: number;
  /** Its executable. */
  program: string;
  /** Its command line, as it was typed and as we read it. */
  argv: string[];
  args: HelmArguments;
  major: 3 | 4;
  /** It renders for `helm diff upgrade`, which compares the render with the release in the cluster. */
  forDiff?: boolean;
}

export interface ProcessInfo {
  parent: number;
  argv: string[];
  /** Its executable, where `argv` may not lead to it. */
  program?: string;
  /** What it was started as, and the file that it runs. */
  names: string[];
  /** The names of the variables that it was started with, where they can be read. */
  readonly env?: string[];
}

export const POST_RENDERER = 'kubectl-adopt';
const HELM = /^helm(?:$|[^a-z])/i;
const TERRAFORM = /^(?:terraform(?!-provider)|(?:open)?tofu)/i;
const SHELL = /^(?:(?:ba|da|z|k|a)?sh|busybox)$/;
const MAX_SHELLS = 4;

/** Looks through wrapper shell scripts, and stops at any other program: it may run us for its own ends. */
export function findCaller(
  pid: number,
  env: NodeJS.ProcessEnv,
  inspect: (pid: number) => ProcessInfo | undefined,
): Caller | undefined {
  for (let shells = 0, current = pid; shells <= MAX_SHELLS; shells++) {
    const info = inspect(current);
    if (!info) return undefined;
    if (!info.names.some((name) => SHELL.test(name))) {
      const args = parseHelmArguments(info.argv.slice(1));
      const renderer = args.value('post-renderer');
      if (!renderer || !info.names.some((name) => HELM.test(name))) return undefined;
      // Only Helm 4 runs a post-renderer as a plugin, and so tells it its name.
      return {
        pid: current,
        program: info.program ?? info.argv[0] ?? 'helm',
        argv: info.argv,
        args,
        major: env.HELM_PLUGIN_NAME === renderer ? 4 : 3,
        ...(args.positionals[0] === 'template' && comparesWithCluster(inspect(info.parent)) && { forDiff: true }),
      };
    }
    current = info.parent;
  }
  return undefined;
}

/** With a client's `--dry-run`, helm-diff stays away from the cluster. */
function comparesWithCluster(info: ProcessInfo | undefined): boolean {
  if (!info?.names.includes('diff') || !info.argv.includes('upgrade')) return false;
  return info.argv.every((word) => !/^--dry-run(?:=(?:client|true))?$/.test(word));
}

/** Terraform or OpenTofu, whose Helm provider calls us. */
export interface Terraform {
  /** It is known not to be applying. With its `manifest` experiment, the provider also calls us in a plan. */
  plans: boolean;
}

export function findTerraform(
  pid: number,
  env: NodeJS.ProcessEnv,
  inspect: (pid: number) => ProcessInfo | undefined,
): Terraform | undefined {
  // Terraform sets this for its providers, and for nothing else.
  if (!env.TF_PLUGIN_MAGIC_COOKIE) return undefined;
  for (let info = inspect(pid), steps = 0; info && steps <= MAX_SHELLS + 1; info = inspect(info.parent), steps++) {
    if (!info.names.some((name) => TERRAFORM.test(name))) continue;
    const command = info.argv.slice(1).find((word) => !word.startsWith('-'));
    return { plans: command !== 'apply' && command !== 'test' };
  }
  return { plans: false };
}

/** Helm 4 shows itself by our plugin's name even where its command line cannot be read, as in an SDK. */
export function callerMajor(caller: Caller | undefined, env: NodeJS.ProcessEnv): number | undefined {
  return caller?.major ?? (env.HELM_PLUGIN_NAME === POST_RENDERER ? 4 : undefined);
}

/** How to read another process's command line on this platform. */
export async function processInspector(): Promise<(pid: number) => ProcessInfo | undefined> {
  if (process.platform === 'linux') return fromProc;
  if (process.platform === 'win32') return () => undefined;
  const { execFileSync } = await import('node:child_process');
  return (pid) => fromPs(pid, execFileSync);
}

function fromProc(pid: number): ProcessInfo | undefined {
  try {
    const argv = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0').slice(0, -1);
    const parent = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
    const program = readlinkSync(`/proc/${pid}/exe`);
    return {
      parent,
      argv,
      program,
      names: [argv[0] ?? '', program].map((path) => basename(path)),
      get env() {
        return readFileSync(`/proc/${pid}/environ`, 'utf8')
          .split('\0')
          .flatMap((entry) => /^[^=]+(?==.)/.exec(entry) ?? []);
      },
    };
  } catch {
    return undefined;
  }
}

/** `ps` joins the arguments with spaces. A value with a space in it then shows as a stray operand: ambiguous, not wrong. */
export function fromPs(pid: number, run: (file: string, args: string[]) => Buffer | string): ProcessInfo | undefined {
  try {
    const field = (name: string) =>
      run('/bin/ps', ['-ww', '-o', `${name}=`, '-p', String(pid)])
        .toString()
        .trim();
    const [program, line] = [field('comm'), field('args')];
    const rest = line.startsWith(`${program} `) ? line.slice(program.length) : line.replace(/^\S+/, '');
    return {
      parent: Number(field('ppid')),
      argv: [program, ...rest.split(' ').filter(Boolean)],
      names: [basename(program)],
    };
  } catch {
    return undefined;
  }
}
