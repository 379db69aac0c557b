/** Every finding of a report above `info`, as "name code severity". */
export function findingsOf({ report }) {
  const objects = new Set([...report.objects, ...(report.dropped ?? [])].map((object) => JSON.stringify(object)));
  return [...objects]
    .map((text) => JSON.parse(text))
    .flatMap(({ name, findings }) =>
      findings.filter(({ severity }) => severity !== 'info').map(({ code, severity }) => `${name} ${code} ${severity}`),
    );
}

/** The flags of this name that a refusal prints on a line of their own, as a shell would split them. */
export function pasted({ stderr }, flag) {
  const lines = stderr.split('\n').filter((line) => new RegExp(`^  (?:--post-renderer-args=)?${flag}\\b`).test(line));
  if (lines.length === 0) throw new Error(`no remedy offers ${flag}:\n${stderr}`);
  return lines.flatMap((line) => line.trim().split(' '));
}

/** Runs `kubectl adopt upgrade --install web` with `--report`: the result, with that `report` and its `objects` by name. */
export async function deploy(user, chart, ...flags) {
  const result = await user.adopt(['upgrade', '--install', 'web', chart, '--report', 'report.json', ...flags]);
  const report = user.readJson('report.json');
  return { ...result, report, objects: Object.fromEntries(report.objects.map((object) => [object.name, object])) };
}

/** The command with which a refusal ends, if it has one. */
export function wholeCommand({ stderr }) {
  return /^This whole command gets through.*:\n {2}(.*)$/m.exec(stderr)?.[1];
}
