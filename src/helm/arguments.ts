import { type Flag, type FlagTable, flagWords, isTrue, parseFlags } from './pflag.js';

/** Helm's command line. The tables cover install, upgrade and template in 3.14 to 4.2. */

const words = (text: string) => new Set(text.trim().split(/\s+/));

const WITH_VALUE = words(`
  api-versions burst-limit ca-file cert-file color colour content-cache description history-max key-file keyring
  kube-apiserver kube-as-group kube-as-user kube-ca-file kube-context kube-tls-server-name kube-token kube-version
  kubeconfig labels name-template namespace output output-dir password post-renderer post-renderer-args qps
  registry-config repo repository-cache repository-config set set-file set-json set-literal set-string show-only
  timeout username values version
  log-backtrace-at log-dir log-file log-file-max-size stderrthreshold v vmodule`);

/** These take a value only after "=". */
const SWITCHES = words(`
  atomic cleanup-on-fail create-namespace debug dependency-update devel disable-openapi-validation dry-run enable-dns
  force force-conflicts force-replace generate-name help hide-notes hide-secret include-crds insecure-skip-tls-verify
  install is-upgrade kube-insecure-skip-tls-verify no-hooks pass-credentials plain-http recreate-pods release-name
  render-subchart-notes replace reset-then-reuse-values reset-values reuse-values rollback-on-failure server-side
  skip-crds skip-schema-validation skip-tests take-ownership validate verify wait wait-for-jobs
  add-dir-header alsologtostderr logtostderr one-output skip-headers skip-log-headers`);

const SHORT: Record<string, string> = {
  a: 'api-versions',
  f: 'values',
  g: 'generate-name',
  h: 'help',
  i: 'install',
  l: 'labels',
  n: 'namespace',
  o: 'output',
  s: 'show-only',
  v: 'v',
};

export const HELM_FLAGS = [...WITH_VALUE, ...SWITCHES];

export class HelmArguments {
  constructor(
    readonly positionals: string[],
    readonly flags: Flag[],
    readonly unknown: string[] = [],
  ) {}

  all(name: string): string[] {
    return this.flags.filter((flag) => flag.name === name).map(({ value }) => value ?? 'true');
  }

  /** The last one wins. */
  value(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  isOn(name: string): boolean {
    return isTrue(this.value(name));
  }

  /** Any value that does not plainly say "no" counts as a dry run. */
  get dryRun(): boolean {
    return !/^(?:|none|0|f|false)$/i.test(this.value('dry-run') ?? '');
  }

  omit(...names: string[]): HelmArguments {
    return new HelmArguments(
      this.positionals,
      this.flags.filter(({ name }) => !names.includes(name)),
      this.unknown,
    );
  }

  add(...flags: Flag[]): HelmArguments {
    return new HelmArguments(this.positionals, [...this.flags, ...flags], this.unknown);
  }

  /** Every value is tied to its flag and the operands follow "--", so that no text can be taken for a flag. */
  toArgv(): string[] {
    const [command = '', ...operands] = this.positionals;
    return [command, ...flagWords(this.flags), '--', ...operands];
  }
}

/** `own` names more flags, which win over Helm's. */
export function parseHelmArguments(argv: string[], own: FlagTable = () => undefined): HelmArguments {
  const parse = (upgrading: boolean) =>
    parseFlags(argv, (spelling, isLetter) => {
      const name = isLetter ? (SHORT[spelling] ?? '') : spelling;
      // `--server-side` takes a value in `upgrade` and `rollback`, and is a switch in `install`.
      const takesValue = WITH_VALUE.has(name) || (upgrading && name === 'server-side');
      return own(spelling, isLetter) ?? (takesValue || SWITCHES.has(name) ? { name, takesValue } : undefined);
    });
  const asUpgrade = parse(true);
  const { positionals, flags, unknown } = /^(?:upgrade|rollback)$/.test(asUpgrade.positionals[0] ?? '')
    ? asUpgrade
    : parse(false);
  return new HelmArguments(positionals, flags, unknown);
}
