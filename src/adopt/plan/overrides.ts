import { holdsData, type Located, someNames } from '../../objects/kubernetes.js';
import { isNamedBy, requireTypeName, requireTypeNames, type TypeName } from '../../objects/type-name.js';
import { UsageError } from '../../util/errors.js';
import { type Finding, type FindingCode, NAMEABLE_CODES, refuses, standsFor } from '../../util/findings.js';
import { mapValues } from '../../util/json.js';

/** Among the names of --exact, it stands for the flag without one. */
export const ALL_ADOPTED = '*';

interface Given extends Partial<Record<'allow' | 'failOn' | 'skip' | 'recreate', string[]>> {
  exact?: boolean | string[];
  strict?: boolean;
}

type Naming = 'skip' | 'exact' | 'recreate';

/** Reads `CODE` or `CODE=TYPE/NAME`, or several of those with commas between them. */
export function parseAllowed(given: string): { code: string; object: TypeName | undefined }[] {
  // The name of a role may hold a comma, so after an object only a code starts the next entry.
  const separator = given.includes('=') ? new RegExp(`,(?=(?:${NAMEABLE_CODES.join('|')})(?:[=,]|$))`) : ',';
  return given.split(separator).map((text) => {
    const [, code = '', object] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
    if (!NAMEABLE_CODES.includes(code))
      throw new UsageError(
        `--allow names no finding: ${JSON.stringify(code)}`,
        `The codes are: ${NAMEABLE_CODES.join(', ')}.`,
      );
    return { code, object: object === undefined ? undefined : requireTypeName(object, '--allow') };
  });
}

export function exactNames(exact: Given['exact'] = false): string[] {
  return exact === true ? [ALL_ADOPTED] : exact || [];
}

/** A name that matches nothing is most likely a typo, and the run would then do what the user meant to prevent. */
function namedAmong(flag: string, name: TypeName, among: Located[]): Located[] {
  const found = among.filter((object) => isNamedBy(name, object));
  if (found.length > 0) return found;
  const alike = among.filter(
    (object) => object.name === name.name || isNamedBy({ ...name, name: object.name }, object),
  );
  throw new UsageError(
    `--${flag} ${name.text} matches no object of this run`,
    alike.length > 0 ? `The nearest are: ${someNames(alike)}` : 'Name it as the table does, or as kubectl would.',
  );
}

/** What the user said about single objects and findings: --allow, --fail-on, --skip, --exact and --recreate. */
export class Overrides {
  private readonly allowed: ReturnType<typeof parseAllowed>;
  private readonly failOn: string[];
  private readonly named: Record<Naming, TypeName[]>;
  private readonly allExact: boolean;
  private readonly strict: boolean;

  constructor({ allow = [], failOn = [], skip = [], exact = false, recreate = [], strict = false }: Given) {
    this.strict = strict;
    this.allowed = allow.flatMap(parseAllowed);
    this.failOn = failOn;
    this.allExact = exactNames(exact).includes(ALL_ADOPTED);
    const lists = { skip, exact: exactNames(exact).filter((text) => text !== ALL_ADOPTED), recreate };
    this.named = mapValues(lists, (texts, flag) =>
      texts.flatMap((text) => requireTypeNames(text, `--${flag}`)),
    ) as Record<Naming, TypeName[]>;
  }

  checkAllowed(objects: Located[]): void {
    for (const { object } of this.allowed) if (object) namedAmong('allow', object, objects);
  }

  checkNames(rendered: Located[]): void {
    for (const name of this.named.skip) namedAmong('skip', name, rendered);
    for (const name of this.named.exact) namedAmong('exact', name, rendered);
    for (const name of this.named.recreate) {
      if (!namedAmong('recreate', name, rendered).some(holdsData)) continue;
      throw new UsageError(
        `--recreate cannot replace ${name.text}`,
        'Deleting a claim, a volume, a Namespace or a CRD loses what it holds. Make the chart agree with it, or use --skip.',
      );
    }
  }

  names(flag: Naming, object: Omit<Located, 'apiVersion'>): boolean {
    return this.named[flag].some((name) => isNamedBy(name, object));
  }

  /** A bare --exact is for what is adopted. */
  wantsExact(object: Located, isAdopted: boolean): boolean {
    return (this.allExact && isAdopted) || this.names('exact', object);
  }

  allows(code: FindingCode, object: Located): boolean {
    return this.allowed.some(
      (allowed) => standsFor(allowed.code, code) && (!allowed.object || isNamedBy(allowed.object, object)),
    );
  }

  /** The object's findings, each as severe as the user wants it. What is allowed still warns. */
  applyOverrides(object: Located, findings: Finding[]): Finding[] {
    return findings.map((found) => {
      if (this.allows(found.code, object)) return refuses(found) ? { ...found, severity: 'warn' } : found;
      if (refuses(found)) return found;
      const refusedBy = this.failOn.some((named) => standsFor(named, found.code))
        ? `--fail-on ${found.code}`
        : this.strict && found.severity === 'warn' && '--strict';
      return refusedBy ? { ...found, severity: 'refuse', refusedBy } : found;
    });
  }
}
