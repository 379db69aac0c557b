import { flagsWith, HELM_FLAGS, nameOfLetter, type Role } from './flags.js';
import { type Flag, type FlagTable, flagWords, isTrue, parseFlags } from './pflag.js';

/** Helm's command line. */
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

  /** Whether any switch with this role is on. */
  isAnyOn(role: Role): boolean {
    return flagsWith(role).some((name) => this.isOn(name));
  }

  /** The given flags that have any of these roles. */
  withRole(...roles: Role[]): Flag[] {
    const names = flagsWith(...roles);
    return this.flags.filter(({ name }) => names.includes(name));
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
      const name = isLetter ? (nameOfLetter(spelling) ?? '') : spelling;
      const known = HELM_FLAGS.get(name);
      // `--server-side` takes a value in `upgrade` and `rollback`, and is a switch in `install`.
      const takesValue = known?.takes !== undefined && (upgrading || name !== 'server-side');
      return own(spelling, isLetter) ?? (known && { name, takesValue });
    });
  const asUpgrade = parse(true);
  const { positionals, flags, unknown } = /^(?:upgrade|rollback)$/.test(asUpgrade.positionals[0] ?? '')
    ? asUpgrade
    : parse(false);
  return new HelmArguments(positionals, flags, unknown);
}
