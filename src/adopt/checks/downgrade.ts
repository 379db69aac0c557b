import { quantity } from '../../objects/compare/equal.js';
import { isCredentialName } from '../../objects/secrets/password-text.js';
import { HIDDEN } from '../../objects/secrets/secrecy.js';
import { autoscalerSpec, autoscalerStatus, type Container } from '../../objects/typed.js';
import { containerPairs } from '../../objects/workloads/containers.js';
import { imageNameOf, parseImage } from '../../objects/workloads/images.js';
import { commandLineOf, isAutoscaler, isWorkload, podSpecOf, replicasOf } from '../../objects/workloads/workloads.js';
import { sayValuesFirst, valuesCommand, valuesFirst } from './advice.js';
import type { Check, Found } from './check.js';
import type { Versions } from './outlook.js';
import { versionsOf } from './outlook.js';

/** `lowered` names each thing with both values. */
type Downgrade = { lowered: string[]; values: string | undefined };

export const downgrade: Check<'downgrade', Downgrade> = {
  code: 'downgrade',
  severity: 'refuse',
  rule: {
    rendered(object, run) {
      const versions = isWorkload(object) || isAutoscaler(object) ? versionsOf(object, run) : undefined;
      if (!versions) return [];
      const { old, before, after } = versions;
      const values = valuesCommand(run);
      const inContainers = (rule: (had: Container, next: Container) => string[]) =>
        containerPairs(podSpecOf(old, before), podSpecOf(object, after)).flatMap(([had, next]) =>
          rule(had, next).map((text) => `${text} in container "${had.name}"`),
        );
      const severe = [...fewerReplicas(versions), ...inContainers(olderImage)];
      const lowered = [...severe, ...inContainers(loweredIn)];
      // A rollback brings resources and arguments back before their loss has done harm.
      return lowered.length > 0 ? [{ lowered, values, severity: severe.length > 0 ? undefined : 'warn' }] : [];
    },
  },
  message: ({ lowered, values, severity }: Found<Downgrade>) =>
    `adopting it would ${lowered.join('; ')}${severity === 'warn' ? sayValuesFirst(values) : ''}`,
  remedy: ({ values }) => [...valuesFirst(values), { text: 'Give the chart the live values.' }],
};

function fewerReplicas({ old, live, before, after }: Versions): string[] {
  const [from, to] = isAutoscaler(old)
    ? [
        Number(autoscalerStatus(live).currentReplicas || autoscalerSpec(before).minReplicas),
        Number(autoscalerSpec(after).maxReplicas),
      ]
    : [replicasOf(before), replicasOf(after)];
  return to < from ? [`lower the replicas from ${from} to ${to}`] : [];
}

function olderImage(old: Container, next: Container): string[] {
  return isOlder(next, old) ? [`lower the image from ${old.image} to ${next.image}`] : [];
}

function loweredIn(old: Container, next: Container): string[] {
  const resources = (['requests', 'limits'] as const).flatMap((side) =>
    Object.entries(old.resources?.[side] ?? {}).flatMap(([name, had]) => {
      const gets = next.resources?.[side]?.[name];
      // Without a limit a container may take more, and without a request it is promised nothing.
      const isLower = gets === undefined ? side === 'requests' : quantity(gets) < quantity(had);
      return isLower ? [`lower ${side}.${name} from ${had} to ${gets ?? 'none'}`] : [];
    }),
  );
  const dropped = droppedArguments(old, next);
  return [...resources, ...(dropped.length > 0 ? [`drop the argument ${dropped.join(' ')}`] : [])];
}

/** The versions of two programs cannot be compared, and neither can a tag that is no version. */
function isOlder(next: Container, old: Container): boolean {
  const [gets = '', had = ''] = [next, old].map(({ image }) => parseImage(image).tag.replace(/^v/, ''));
  // Tags of one form, such as pg15 and pg16, are compared whole. Of others, the version that they start with counts.
  const isSameForm = gets.replace(/\d+/g, '0') === had.replace(/\d+/g, '0');
  const [lower = [], higher = []] = [gets, had].map((tag) => {
    // A commit's hash may be all digits.
    const plain = tag.replace(/(?<![a-z\d])g?(?:\d{7}|(?=\d*[a-f])[a-f\d]{7,})(?![a-z\d]).*/, '');
    return ((isSameForm ? plain : /^\d+(?:\.\d+)*(?=$|[-+_])/.exec(plain)?.[0])?.match(/\d+/g) ?? []).map(Number);
  });
  // A date or a build number is no rival of a version with dots.
  const isCounter = (version: number[]) => version.length === 1 && (version[0] ?? 0) > 99;
  if (imageNameOf(next.image) !== imageNameOf(old.image) || (!isSameForm && isCounter(lower) !== isCounter(higher)))
    return false;
  const first = lower.findIndex((part, index) => index < higher.length && part !== higher[index]);
  return first !== -1 && (lower[first] ?? 0) < (higher[first] ?? 0);
}

/** A flag that stays, with another value, is a change and no drop. The value of a flag for a password is not shown. */
function droppedArguments(old: Container, next: Container): string[] {
  const flagOf = (word: string) => (word.startsWith('-') ? word.replace(/=.*/s, '').replace(/^--/, '-') : word);
  const kept = new Set(commandLineOf(next).map(flagOf));
  const words = commandLineOf(old).slice(old.command?.length ? 1 : 0);
  return words.flatMap((word, index) => {
    const before = words[index - 1] ?? '';
    const flag = !word.startsWith('-') && /^-[^=]*$/.test(before) ? flagOf(before) : flagOf(word);
    if (kept.has(flag) || kept.has(flagOf(word))) return [];
    if (flag !== word && isCredentialName(flag)) return word.replace(/^(-[^=]*=)?.*/s, `$1${HIDDEN}`);
    // A password that is cut in two would not be recognised, and so not be hidden.
    return word.length > 80 ? word.replace(/^(-[\w.-]*=)?.*/s, `$1(${word.length} characters)`) : word;
  });
}
