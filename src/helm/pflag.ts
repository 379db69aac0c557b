/** The rules of Go's pflag, by which kubectl and Helm read their command lines, and so we ours. */

export interface Flag {
  name: string;
  /** Undefined for a switch that stands alone. */
  value: string | undefined;
}

/** Finds a flag by its long name or its letter. A switch takes a value only after "=". */
export type FlagTable = (spelling: string, isLetter: boolean) => { name: string; takesValue: boolean } | undefined;

export interface CommandLine {
  positionals: string[];
  flags: Flag[];
  /** Flags that are not in the table, or lack their value. What follows them may have been misread. */
  unknown: string[];
}

export function parseFlags(argv: string[], table: FlagTable): CommandLine {
  const line: CommandLine = { positionals: [], flags: [], unknown: [] };
  const rest = [...argv];
  const add = (spelling: string, found: ReturnType<FlagTable>, inline: string | undefined) => {
    const name = found?.name ?? spelling;
    const value = inline ?? (found?.takesValue ? rest.shift() : undefined);
    if (!found || (found.takesValue && value === undefined)) line.unknown.push(name);
    line.flags.push({ name, value });
  };
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, long, inline] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (word === '--') line.positionals.push(...rest.splice(0));
    else if (long) add(long, table(long, false), inline);
    else if (word === '-' || !word.startsWith('-')) line.positionals.push(word);
    else {
      for (let at = 1; at < word.length; at++) {
        const found = table(word.charAt(at), true);
        const tail = word.slice(at + 1);
        const attached = tail.startsWith('=') ? tail.slice(1) : found?.takesValue && tail ? tail : undefined;
        add(word.charAt(at), found, attached);
        if (attached !== undefined) break;
      }
    }
  }
  return line;
}

export function flagWords(flags: Flag[]): string[] {
  return flags.map(({ name, value }) => (value === undefined ? `--${name}` : `--${name}=${value}`));
}

export function isTrue(value: string | undefined): boolean {
  return /^(?:1|t|true)$/i.test(value ?? '');
}

export function flag(name: string, value?: string): Flag {
  return { name, value };
}
