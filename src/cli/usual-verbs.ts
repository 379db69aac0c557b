import { historyIfReadable, type TargetRelease } from '../helm/cluster.js';
import { isReleaseName } from '../objects/marks.js';
import { UsageError } from '../util/errors.js';

/** Verbs that other tools have taught people, and what they most likely mean here. RELEASE stands for the next word. */
const MEANT: [verbs: RegExp, command: string][] = [
  [/^(?:status|get|show|describe|info|inspect|history)$/, 'scan --release RELEASE'],
  [/^(?:list|ls|find|search|discover|audit)$/, 'scan'],
  [/^(?:plan|preview|template|compare|dry-run)$/, 'diff RELEASE CHART'],
  [/^(?:check|test|validate|lint)$/, 'verify RELEASE'],
  [/^(?:delete|remove|rm|uninstall|release|destroy|forget|orphan|abandon)$/, 'disown RELEASE'],
  [/^(?:revert|restore)$/, 'undo RELEASE'],
  [/^(?:fix|mend|recover|unstick)$/, 'repair RELEASE'],
  [/^(?:adopt|import|run|deploy|sync|update|create|add|migrate|move)$/, 'upgrade --install RELEASE CHART'],
  [/^unlock$/, 'lock RELEASE --remove'],
];

/** `kubectl adopt status web`, beside a folder ./web, would otherwise stamp a release named "status". */
export async function rejectUsualVerb(target: TargetRelease, word: string | undefined): Promise<void> {
  const { name } = target.release;
  const meant = MEANT.find(([verbs]) => verbs.test(name))?.[1];
  if (
    !meant ||
    word === undefined ||
    !isReleaseName(word) ||
    word.endsWith('.tgz') ||
    (await historyIfReadable(target))
  )
    return;
  const { program } = target.cluster.context;
  throw new UsageError(
    `"${name}" is no command here, and no release has that name`,
    `You may mean:\n  ${program} ${meant.replace('RELEASE', word)}\nTo adopt the chart ${word} into a new release named "${name}":\n  ${program} apply ${name} ${word}`,
  );
}
