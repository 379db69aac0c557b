/** Makes oclif's flags from a command's options schema, and its options from the parsed flags. */

import { Flags, type Interfaces } from '@oclif/core';
import { flagOf, type OptionsSchema } from '../task/schema.js';
import type { JsonMap } from '../util/json.js';
import { list } from './flags.js';

function flaggedOptions({ entries }: OptionsSchema) {
  return Object.entries(entries).flatMap(([key, schema]) => {
    const spec = flagOf(schema);
    const name = spec?.name ?? key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    return spec ? [{ key, name, spec, required: schema.type !== 'optional' }] : [];
  });
}

export function flagsOf(schema: OptionsSchema): Interfaces.FlagInput {
  const flags = flaggedOptions(schema).map(({ name, spec, required }) => {
    const { kind, summary, char, helpGroup, helpValue, choices: options, commas } = spec;
    const text = { summary, char, helpGroup, helpValue, options, required };
    if (kind === 'switch') return [name, Flags.boolean({ summary, char, helpGroup })];
    return [
      name,
      kind === 'text' ? Flags.string(text) : Flags.string({ ...text, ...list, delimiter: commas ? ',' : undefined }),
    ];
  });
  return Object.fromEntries(flags);
}

export function optionsFromFlags(schema: OptionsSchema, flags: JsonMap): JsonMap {
  const given = flaggedOptions(schema).filter(({ name }) => flags[name] !== undefined);
  const value = (name: string) => !name.startsWith('no-') && flags[name];
  return Object.fromEntries(given.map(({ key, name }) => [key, value(name)]));
}

/** An option's name as the command line has it. */
export function flagSpelling(schema: OptionsSchema): (key: string) => string {
  return (key) => {
    const name = flaggedOptions(schema).find((option) => option.key === key)?.name;
    return name ? `--${name}` : key.toUpperCase();
  };
}
