import { commandLine, some } from '../../util/text.js';
import type { Check } from './check.js';
import type { RunFacts } from './facts.js';

const MOST_DETAILED = 3;

/** `fields` is empty when the CRD is not installed at all. */
export const staleCrd: Check<'stale-crd', { fields: string[]; command: string }> = {
  code: 'stale-crd',
  severity: 'warn',
  rule: {
    async release(run) {
      const stale = run.objects.filter(({ staleFields }) => staleFields);
      const command = stale.length > 0 ? await applyCommand(run) : '';
      // Without their fields, many CRDs share one line.
      const named = (fields: string[]) => (stale.length > MOST_DETAILED && fields.length > 0 ? ['its spec'] : fields);
      return stale.map((crd) => [crd, { fields: named(crd.staleFields ?? []), command }]);
    },
  },
  message: ({ fields, command }) =>
    `the chart's crds/ ${fields.length > 0 ? `differs from the live CRD in ${some(fields, 3)}` : 'has this CRD, which is not installed'}, and Helm will not apply it. To apply crds/, run: ${command}`,
  remedy: ({ command }) => [{ text: "To apply the chart's crds/, run this first:", paste: [command] }],
};

async function applyCommand({ wording, chartWords = ['CHART'], helmMajor }: RunFacts): Promise<string> {
  const [chart = '', ...flags] = chartWords;
  const locating = flags.filter((_, index) => flags[index - (index % 2)] !== '--values');
  // Helm 3 prints the files with nothing between them.
  const separate = (await helmMajor()) < 4 ? [commandLine(['awk', '/^apiVersion:/ { print "---" } 1'])] : [];
  const apply = wording.command('kubectl', 'apply', '--server-side', '--force-conflicts', '-f', '-');
  return [commandLine(['helm', 'show', 'crds', chart, ...locating]), ...separate, apply].join(' | ');
}
