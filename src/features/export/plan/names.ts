/** A folder's name as one that serves for the chart and for a release. Empty when nothing of it is usable. */
export function chartNameFor(folder: string): string {
  const name = folder.toLowerCase().replace(/[^a-z\d]+/g, '-');
  return name.slice(0, 53).replace(/^-|-$/g, '');
}

/** Helm would delete all that a release of this name holds and the new chart lacks, so a taken name is never reused. */
export function releaseNameFor(wish: string, taken: Set<string>): string {
  const base = chartNameFor(wish) || 'app';
  let name = base;
  for (let number = 2; taken.has(name); number++) name = `${chartNameFor(base.slice(0, 48))}-${number}`;
  return name;
}

/** In camel case, as Helm's conventions ask, and so that a template can write it after a dot. */
export function identifier(name: string): string {
  const camel = name.replace(/[^a-z\d]+(.?)/gi, (_, letter: string) => letter.toUpperCase());
  return /^[a-z]/.test(camel) ? camel : `_${camel}`;
}

/** Gives out each name once: the first of the wishes that is free, or else the last with a number. */
export function namer(reserved: string[], separator = ''): (...wishes: string[]) => string {
  const taken = new Set(reserved);
  return (...wishes) => {
    let name = wishes.find((wish) => !taken.has(wish));
    for (let number = 2; name === undefined || taken.has(name); number++)
      name = `${wishes.at(-1)}${separator}${number}`;
    taken.add(name);
    return name;
  };
}
