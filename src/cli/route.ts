import { parseHelmArguments } from '../helm/arguments.js';

/** In the order of the user's path, which `--help` follows. */
export const COMMAND_GROUPS = {
  'SEE WHAT IS THERE': ['scan', 'export'],
  'SEE WHAT WILL HAPPEN': ['diff', 'rehearse', 'capture'],
  ADOPT: ['upgrade', 'install', 'apply', 'post-render'],
  'KEEP IT': ['verify', 'lock'],
  'REORGANISE OR LEAVE': ['rename', 'disown', 'undo', 'unguard'],
  'SET UP': ['setup', 'rbac'],
} as const;
export const COMMAND_NAMES = Object.values(COMMAND_GROUPS).flat();
export type CommandName = (typeof COMMAND_NAMES)[number];

/** Our flags that take a value and are not Helm's. A test holds this to the commands' own definitions. */
export const OWN_VALUE_FLAGS = [
  'allow',
  'as',
  'as-group',
  'backup',
  'certificate-authority',
  'concurrency',
  'context',
  'fail-on',
  'filename',
  'from',
  'from-release',
  'move-from',
  'on',
  'reason',
  'recreate',
  'release',
  'rename-to',
  'report',
  'request-timeout',
  'selector',
  'server',
  'service-account',
  'since',
  'skip',
  'tls-server-name',
  'to',
  'to-namespace',
  'token',
];

export type Route =
  | { to: 'help'; command: CommandName | undefined }
  | { to: 'version' }
  | { to: 'command'; command: CommandName; argv: string[]; implied: boolean };

export function isCommand(word: string | undefined): word is CommandName {
  return COMMAND_NAMES.includes(word as CommandName);
}

function scan(argv: string[]) {
  return parseHelmArguments(argv, (name) => (OWN_VALUE_FLAGS.includes(name) ? { name, takesValue: true } : undefined));
}

export function asksForDebug(argv: string[]): boolean {
  return scan(argv).isOn('debug');
}

export function operandsOf(argv: string[]): string[] {
  return scan(argv).positionals;
}

/** A bare RELEASE means `apply`. No operand at all is how Helm calls a post-renderer. */
export function route(argv: string[], context: { calledByHelm: boolean; piped: boolean }): Route {
  const args = scan(argv);
  const [first, second] = args.positionals;
  const has = (name: string) => args.all(name).length > 0;

  if (first === 'help') return { to: 'help', command: isCommand(second) ? second : undefined };
  if (has('help')) return { to: 'help', command: isCommand(first) ? first : first === undefined ? undefined : 'apply' };
  if (argv.length === 1 && ['--version', '-v', 'version'].includes(argv[0] ?? '')) return { to: 'version' };
  if (isCommand(first)) {
    const at = argv.findIndex((word, index) => word === first && operandsOf(argv.slice(0, index + 1)).length > 0);
    const rest = argv.toSpliced(at, 1);
    // Helm 4's plugin names the command, and --post-renderer-args written for Helm 3 may name it again.
    if (first === 'post-render' && second === first) return route(rest, context);
    return { to: 'command', command: first, argv: rest, implied: false };
  }
  const asRenderer =
    first === undefined &&
    (context.calledByHelm || has('release') || has('write') || (argv.length === 0 && context.piped));
  if (argv.length === 0 && !asRenderer) return { to: 'help', command: undefined };
  return { to: 'command', command: asRenderer ? 'post-render' : 'apply', argv, implied: true };
}
