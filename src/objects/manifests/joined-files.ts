/** The start of a JSON file, or a top-level key. Helm's notices of an OCI chart start with a capital. */
const TOP_LEVEL = /^(?:\{|---|(["']?)([a-z][\w.-]*)\1:(?=\s|$))/gm;

/**
 * Puts `---` between files that were printed one after another, as Helm 3 prints a chart's CRDs. Each holds whole
 * objects, so the next begins where a top-level key comes again.
 */
export function separateFiles(text: string): string {
  let seen = new Set<string>();
  return text.replace(TOP_LEVEL, (start, _quote, name: string | undefined) => {
    const key = name ?? start;
    const begins = seen.has(key) || seen.has('{') || (key === '{' && seen.size > 0);
    if (begins || key === '---') seen = new Set();
    if (key === '---') return start;
    seen.add(key);
    return begins ? `---\n${start}` : start;
  });
}
