import { type Existing, groupOf, type LiveObject, type Located, qualifiedName } from '../objects/kubernetes.js';
import { describeRelease, helmMarks, MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE } from '../objects/marks.js';
import type { ObjectRef, Release } from '../objects/refs.js';
import { groupBy, unique } from '../util/collections.js';
import { asList, asMap, asText, dig, type JsonMap, tryParseJson } from '../util/json.js';

/**
 * A lock is a ValidatingAdmissionPolicy and its binding. The policy lists the objects by uid, so it relies on nothing
 * that a forced replace can strip, and never applies to a later object of the same name.
 */

const GROUP = 'admissionregistration.k8s.io';
const PREFIX = 'kubectl-adopt-lock';
const LIST = 'objects';
/** The server takes CEL expressions of up to 100,000 characters, and an entry has at most about 800. */
const ENTRIES_PER_LIST = 100;

/** Where the two parts of a release's lock are kept. A namespace has no dot, so no two releases share a name. */
export function lockParts(release: Release): { policy: Located; binding: Located } {
  const apiVersion = `${GROUP}/v1`;
  const part = (kind: string, plural: string) => ({
    apiVersion,
    kind,
    namespace: '',
    name: `${PREFIX}.${release.namespace}.${release.name}`,
    resource: { apiVersion, plural, namespaced: false },
  });
  return {
    policy: part('ValidatingAdmissionPolicy', 'validatingadmissionpolicies'),
    binding: part('ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings'),
  };
}

/** The server exempts admission policies from admission policies. */
export function isExempt({ apiVersion, kind }: ObjectRef): boolean {
  return groupOf(apiVersion) === GROUP && /AdmissionPolicy(?:Binding)?$/.test(kind);
}

/** Whether this message of the server is a lock's denial. */
export function isLockDenial(message: string): boolean {
  return message.includes(`ValidatingAdmissionPolicy '${PREFIX}.`);
}

export function lockManifests(release: Release, objects: Existing[]): { policy: JsonMap; binding: JsonMap } {
  const { policy, binding } = lockParts(release);
  const manifest = ({ apiVersion, kind, name }: Located, spec: JsonMap) => ({
    apiVersion,
    kind,
    metadata: { name, labels: { [MANAGED_BY]: 'kubectl-adopt' } },
    spec,
  });
  const sorted = objects.toSorted((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
  return {
    policy: manifest(policy, {
      failurePolicy: 'Fail',
      matchConstraints: { resourceRules: resourceRules(sorted) },
      variables: variables(release, sorted),
      validations: validations(release),
    }),
    binding: manifest(binding, { policyName: policy.name, validationActions: ['Deny'] }),
  };
}

/** The objects that a live policy lists, by uid. */
export function lockedUids(policy: LiveObject | undefined): Map<string, ObjectRef> {
  const entries = asList(dig(policy, 'spec', 'variables'))
    .filter((variable) => asText(dig(variable, 'name'))?.startsWith(LIST))
    .flatMap((variable) => Object.entries(asMap(tryParseJson(asText(dig(variable, 'expression')) ?? ''))));
  return new Map(
    entries.map(([uid, entry]) => {
      const [apiVersion = '', kind = '', namespace = '', name = ''] = asList(entry).map(String);
      return [uid, { apiVersion, kind, namespace, name }];
    }),
  );
}

function sortKey({ resource, namespace, name }: Located): string {
  return `${qualifiedName(resource)} ${namespace} ${name}`;
}

/** The names only spare the server from evaluating the policy for other objects. */
function resourceRules(objects: Located[]): JsonMap[] {
  return groupBy(objects, ({ resource }) => qualifiedName(resource)).map((members) => ({
    operations: ['DELETE', 'UPDATE'],
    apiGroups: [groupOf(members[0].apiVersion)],
    apiVersions: ['*'],
    resources: [members[0].resource.plural],
    // When a whole collection is deleted, each of its objects comes up for admission without a name.
    resourceNames: [...unique(members.map(({ name }) => name)), ''],
    scope: '*',
  }));
}

/** Each list is JSON, which CEL reads as a map and `listedIn` reads back. One object a line keeps a diff in Git short. */
function variables(release: Release, objects: Existing[]): JsonMap[] {
  const entries = objects.map(
    ({ live, apiVersion, kind, namespace, name }) =>
      `  ${JSON.stringify(live.metadata.uid)}: ${JSON.stringify([apiVersion, kind, namespace, name])}`,
  );
  const lists = Array.from({ length: Math.ceil(entries.length / ENTRIES_PER_LIST) }, (_, index) => ({
    name: `${LIST}${index + 1}`,
    expression: `{\n${entries.slice(index * ENTRIES_PER_LIST, (index + 1) * ENTRIES_PER_LIST).join(',\n')}\n}`,
  }));
  const listed = lists.map(({ name }) => `oldObject.metadata.uid in variables.${name}`).join(' || ');
  // A policy from Git may arrive after an object has left the release.
  const marks = Object.entries(helmMarks(release).annotations).map(
    ([key, value]) => `${annotation('oldObject', `'${key}'`)}.orValue('') == '${value}'`,
  );
  return [...lists, { name: 'locked', expression: [`(${listed})`, ...marks].join(' &&\n') }];
}

function annotation(object: string, key: string): string {
  return `${object}.metadata.?annotations[?${key}]`;
}

function validations(release: Release): JsonMap[] {
  const remedy = `To unlock it, run: kubectl adopt lock ${release.name} --remove -n ${release.namespace}`;
  const rule = (operation: string, unless: string[], refused: string) => ({
    expression: [`request.operation != '${operation}'`, '!variables.locked', ...unless].join(' ||\n'),
    reason: 'Forbidden',
    message: `this object is locked to ${describeRelease(release)}, and cannot ${refused}. ${remedy}`,
  });
  const unchanged = `${annotation('object', 'key')} == ${annotation('oldObject', 'key')}`;
  return [
    // A deletion that is under way must be able to finish, or the Namespace would hang in Terminating.
    rule(
      'DELETE',
      [
        'has(oldObject.metadata.deletionTimestamp)',
        '(namespaceObject != null && has(namespaceObject.metadata.deletionTimestamp))',
      ],
      'be deleted',
    ),
    rule('UPDATE', [`['${RELEASE_NAME}', '${RELEASE_NAMESPACE}'].all(key, ${unchanged})`], 'leave that release'),
  ];
}
