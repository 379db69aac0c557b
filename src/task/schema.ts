/** Builds the one schema of a command's options, from which the command line takes its flags. */

import * as v from 'valibot';
import { UsageError } from '../util/errors.js';
import { nearest } from '../util/nearest.js';

/** How an option is given on the command line. */
export interface FlagSpec {
  kind: 'switch' | 'text' | 'list';
  summary: string;
  /** By default the option's name in kebab case. A name that starts with "no-" sets the option to false. */
  name?: string;
  char?: 'A' | 'l';
  helpValue?: string;
  helpGroup?: string;
  choices?: readonly string[];
  /** One flag may hold several values, with commas between them. */
  commas?: boolean;
}
type Spec = Omit<FlagSpec, 'kind'>;
export type OptionsSchema = v.StrictObjectSchema<v.ObjectEntries, undefined>;

export function withFlag<S extends v.GenericSchema>(schema: S, flag: FlagSpec): S {
  return v.pipe(schema, v.metadata({ flag })) as unknown as S;
}

export function flagOf(schema: v.ObjectEntries[string]): FlagSpec | undefined {
  return (v.getMetadata(schema) as { flag?: FlagSpec }).flag;
}

/** A text that `parse` accepts. Its usage error passes through. */
export function parsedBy(parse: (text: string) => unknown) {
  return v.pipe(
    v.string(),
    v.check((text) => parse(text) !== undefined),
  );
}

export const nonEmpty = v.pipe(v.string(), v.nonEmpty('is empty'));

export const switchOption = (spec: Spec) => withFlag(v.optional(v.boolean()), { kind: 'switch', ...spec });

export const textOption = (spec: Spec, schema: v.GenericSchema<string> = v.string()) =>
  withFlag(v.optional(schema), { kind: 'text', ...spec });

export const requiredOption = (spec: Spec, schema: v.GenericSchema<string> = nonEmpty) =>
  withFlag(schema, { kind: 'text', ...spec });

export function listOption(spec: Spec, item: v.GenericSchema<string> = v.string()) {
  const { choices } = spec;
  const isChoice = v.check<string, v.ErrorMessage<v.CheckIssue<string>>>(
    (text) => choices?.includes(text) ?? true,
    ({ received }) => `cannot be ${received}. It takes: ${choices?.join(', ')}`,
  );
  const summary = choices ? `${spec.summary}. One of: ${choices.join(', ')}` : spec.summary;
  return withFlag(v.optional(v.array(v.pipe(item, isChoice))), { kind: 'list', ...spec, summary });
}

/** An unknown or mistyped option is a usage error. `spell` gives an option's name as the caller writes it. */
export function parseOptions<S extends OptionsSchema>(
  schema: S,
  given: unknown,
  spell = (key: string) => key,
): v.InferOutput<S> {
  const { success, output, issues = [] } = v.safeParse(schema, given);
  if (success) return output;
  // A misspelt option also shows as a missing one, and only the first of the two explains the other.
  const unknown = issues.find(({ expected }) => expected === 'never');
  const { path, kind, message, expected, input } = unknown ?? (issues[0] as v.GenericIssue);
  const key = path?.[0].key;
  const known = Object.keys(schema.entries);
  if (typeof key !== 'string') throw new UsageError('the options must be an object', `They are: ${known.join(', ')}.`);
  if (unknown) {
    const guess = nearest(key, known);
    throw new UsageError(
      `unknown option ${JSON.stringify(key)}`,
      guess ? `Did you mean ${guess}?` : `The options are: ${known.join(', ')}.`,
    );
  }
  // The value itself may be a secret, so only its type is named.
  const type = input === null ? 'null' : Array.isArray(input) ? 'an array' : `of type ${typeof input}`;
  const problem =
    kind !== 'schema' ? message : input === undefined ? 'is missing' : `must be ${expected}, but is ${type}`;
  throw new UsageError(`${spell(key)} ${problem}`, 'Correct it, and run this again.');
}
