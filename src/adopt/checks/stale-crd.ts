import { commandLine, some } from '../../util/text.js';
import { chartCrdOf } from '../plan/step.js';
import type { Check } from './check.js';
import type { RunFacts } from './run-facts.js';

const MOST_DETAILED = 3;

/** `fields` is empty when the CRD is not installed at all. */
export const staleCrd: Check<'stale-crd', { fields: string[]; command: string }> = {
  code: 'stale-crd',
  severity: 'warn',
  rule: {
    release(run) {
      const stale = run.objects.filter((crd) => chartCrdOf(crd)?.staleFields);
      const command = stale.length > 0 ? applyCommand(run) : '';
      // Without their fields, many CRDs share one line.
      const named = (fields: string[]) => (stale.length > MOST_DETAILED && fields.length > 0 ? ['its spec'] : fields);
      return stale.map((crd) => [crd, { fields: named(chartCrdOf(crd)?.staleFields ?? []), command }]);
    },
  },
  message: ({ fields, command }) =>
    `the chart's crds/ ${fields.length > 0 ? `differs from the live CRD in ${some(fields, 3)}` : 'has this CRD, which is not installed'}, and Helm will not apply it. To apply crds/, run: ${command}`,
  remedy: ({ command }) => [{ text: "To apply the chart's crds/, run this first:", paste: [command] }],
};

function applyCommand({ wording, chartWords = ['CHART'], options }: RunFacts): string {
  const [chart = '', ...flags] = chartWords;
  const locating = flags.filter((_, index) => flags[index - (index % 2)] !== '--values');
  // Helm 3 prints the files with nothing between them.
  const separate = options.mode.major() < 4 ? [commandLine(['awk', '/^apiVersion:/ { print "---" } 1'])] : [];
  const apply = wording.command('kubectl', 'apply', '--server-side', '--force-conflicts', '-f', '-');
  return [commandLine(['helm', 'show', 'crds', chart, ...locating]), ...separate, apply].join(' | ');
}
