import { unknownFields } from '../../objects/crds.js';
import { nameOf } from '../../objects/kubernetes.js';
import { definitionOf } from '../../objects/manifests/crds.js';
import type { CrdObstacle } from '../../ownership/reason.js';
import { commandLine, some } from '../../util/text.js';
import { chartCrdOf, isWritten } from '../plan/step.js';
import type { Advice, Check } from './check.js';
import type { RunFacts } from './run-facts.js';

const MOST_DETAILED = 3;

export interface Stale {
  /** Empty when the CRD is not installed at all. */
  fields: string[];
  obstacle: CrdObstacle;
  /** Undefined where applying all of `crds/` by hand would fail or do harm. */
  command: string | undefined;
  name: string;
  /** What the chart's resources set, and the live CRD has no room for. */
  pruned: string[];
}

export const staleCrd: Check<'stale-crd', Stale> = {
  code: 'stale-crd',
  severity: 'warn',
  rule: {
    release(run) {
      const stale = run.objects.flatMap((crd) => {
        const { staleFields: fields, obstacle } = chartCrdOf(crd) ?? {};
        return fields && obstacle ? [{ crd, fields, obstacle }] : [];
      });
      const isPlain = stale.every(({ obstacle: { by } }) => by === 'route' || by === 'rights');
      const command = stale.length > 0 && isPlain ? applyCommand(run) : undefined;
      return stale.map(({ crd, fields, obstacle }) => {
        const resources = run.objects.filter(
          (object) => isWritten(object) && definitionOf([crd.rendered], object.apiVersion, object.kind),
        );
        const pruned = resources.flatMap((object) =>
          unknownFields(crd.whole ?? {}, object.rendered.content())
            .filter((field) => !unknownFields(crd.rendered.content(), object.rendered.content()).includes(field))
            .map((field) => `${field} of ${nameOf(object)}`),
        );
        const isUnserved = resources.some(({ served }) => !served);
        // Without their fields, many CRDs share one line.
        const named = stale.length > MOST_DETAILED && fields.length > 0 ? ['its spec'] : fields;
        return [
          crd,
          {
            fields: named,
            obstacle,
            command,
            name: nameOf(crd),
            pruned,
            severity: pruned.length > 0 || isUnserved ? 'refuse' : undefined,
          },
        ];
      });
    },
  },
  message(stale) {
    const { fields, obstacle, pruned } = stale;
    const state =
      fields.length > 0 ? `differs from the live CRD in ${some(fields, 3)}` : 'has this CRD, which is not installed';
    const why =
      obstacle.why ?? (obstacle.by === 'rights' ? 'these credentials may not write it' : WHY_NOT[obstacle.by]);
    const loss = pruned.length > 0 ? `. The server would drop ${some(pruned, 3)}` : '';
    const { text, paste = [] } = adviceOn(stale);
    return `the chart's crds/ ${state}, and it is not applied, because ${why}${loss}. ${[text, ...paste].join(' ')}`;
  },
  remedy: (stale) => [adviceOn(stale)],
  through: ({ obstacle: { by } }) => (by === 'route' || by === 'migration' ? 'deploy' : undefined),
};

const WHY_NOT: Partial<Record<CrdObstacle['by'], string>> = {
  route: 'only a deploy of ours can do that',
  migration: 'its resources must be migrated first',
};

function adviceOn({ command, obstacle: { by }, name }: Stale): Advice {
  if (command) return { text: 'To apply crds/, run:', paste: [command] };
  if (by === 'server') return { text: "Correct the chart's CRD, or keep the live one with --skip-crds." };
  const deploy = 'deploy once with `kubectl adopt upgrade`';
  return {
    text:
      by === 'objection'
        ? `To keep the live one, add --skip-crds. To apply it all the same, ${deploy} and --allow crd-overwrite=${name}`
        : `To apply it, ${deploy}, as someone who may write the CRD and all its resources`,
  };
}

function applyCommand({ wording, chartWords = ['CHART'], options }: RunFacts): string {
  const [chart = '', ...flags] = chartWords;
  const locating = flags.filter((_, index) => flags[index - (index % 2)] !== '--values');
  // Helm 3 prints the files with nothing between them.
  const separate = options.mode.major() < 4 ? [commandLine(['awk', '/^apiVersion:/ { print "---" } 1'])] : [];
  const apply = wording.command('kubectl', 'apply', '--server-side', '--force-conflicts', '-f', '-');
  return [commandLine(['helm', 'show', 'crds', chart, ...locating]), ...separate, apply].join(' | ');
}
