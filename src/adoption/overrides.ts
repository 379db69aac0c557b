import { isRollingWorkload } from '../compare/workloads.js';
import { UsageError } from '../model/errors.js';
import { type Finding, refuses } from '../model/finding.js';
import { FINDING_CODES } from '../model/finding-codes.js';
import { type Located, nameOf } from '../model/kubernetes.js';
import type { CheckOptions } from '../model/options.js';
import { some } from '../model/text.js';
import { isNamedBy, parseTypeName, type TypeName } from '../model/type-name.js';
import type { Step } from '../plan/plan.js';

type Naming = 'skip' | 'exact' | 'recreate';

/** What the user said about single objects and findings: --allow, --fail-on, --skip, --exact and --recreate. */
export class Overrides {
  private readonly allowed: { code: string; object: TypeName | undefined }[];
  private readonly failOn: string[];
  private readonly named: Record<Naming, TypeName[]>;
  private readonly allExact: boolean;

  constructor({ allow = [], failOn = [], skip = [], exact = false, recreate = [] }: CheckOptions) {
    this.allowed = [allow].flat().map((text) => {
      const [, code = '', object] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
      return { code: findingCode('allow', code), object: object === undefined ? undefined : typeName('allow', object) };
    });
    this.failOn = [failOn].flat().map((code) => findingCode('fail-on', code));
    this.allExact = exact === true;
    const names = (flag: Naming, texts: string[]) => [texts].flat().map((text) => typeName(flag, text));
    this.named = {
      skip: names('skip', skip),
      exact: typeof exact === 'boolean' ? [] : names('exact', exact),
      recreate: names('recreate', recreate),
    };
  }

  /** A name that matches nothing is most likely a typo, and the run would then do what the user meant to prevent. */
  checkAgainst(rendered: Located[], others: Located[]): void {
    const check = (flag: string, name: TypeName, among: Located[]) => {
      const found = among.filter((object) => isNamedBy(name, object));
      const alike = among.filter(
        (object) => object.name === name.name || isNamedBy({ ...name, name: object.name }, object),
      );
      if (found.length > 0) return found;
      throw new UsageError(
        `--${flag} ${name.text} matches no object of this run`,
        alike.length > 0
          ? `The nearest are: ${some(alike.map(nameOf))}`
          : 'Name it as the table does, or as kubectl would.',
      );
    };
    for (const { object } of this.allowed) if (object) check('allow', object, [...rendered, ...others]);
    for (const name of this.named.skip) check('skip', name, rendered);
    for (const name of this.named.exact) check('exact', name, rendered);
    for (const name of this.named.recreate) {
      if (check('recreate', name, rendered).every(isRollingWorkload)) continue;
      throw new UsageError(
        `--recreate cannot replace ${name.text}`,
        'It takes a Deployment, StatefulSet or DaemonSet, whose pods can go on running meanwhile.',
      );
    }
  }

  names(flag: Naming, object: Pick<Located, 'kind' | 'namespace' | 'name' | 'resource'>): boolean {
    return this.named[flag].some((name) => isNamedBy(name, object));
  }

  /** A bare --exact is for what this run adopts. */
  wantsExact(object: Located, adopting: boolean): boolean {
    return (this.allExact && adopting) || this.names('exact', object);
  }

  /** The step with each finding as severe as the user wants it. What is allowed still warns. */
  applyOverrides<T extends Step & Located>(step: T): T {
    const weighed = (found: Finding): Finding => {
      const allows = this.allowed.some(
        ({ code, object }) => code === found.code && (!object || isNamedBy(object, step)),
      );
      if (allows) return refuses(found) ? { ...found, severity: 'warn' } : found;
      return this.failOn.includes(found.code) ? { ...found, severity: 'refuse' } : found;
    };
    return step.findings.length === 0 ? step : { ...step, findings: step.findings.map(weighed) };
  }
}

function findingCode(flag: string, code: string): string {
  if ((FINDING_CODES as string[]).includes(code)) return code;
  throw new UsageError(
    `--${flag} names no finding: ${JSON.stringify(code)}`,
    `The codes are: ${FINDING_CODES.join(', ')}.`,
  );
}

function typeName(flag: string, text: string): TypeName {
  const parsed = parseTypeName(text);
  if (parsed) return parsed;
  throw new UsageError(
    `--${flag} names no object: ${JSON.stringify(text)}`,
    'Give it as TYPE/NAME, such as deploy/web or Deployment/shop/web.',
  );
}
