import { FAILSAFE_SCHEMA, Type } from 'js-yaml';

/**
 * Plain scalars as Go's YAML reader, and so Helm and kubectl, resolve them. It follows neither YAML 1.1 nor 1.2:
 * `0644` and `0o644` are octal and `yes` is true, but `12:30` and dates stay strings.
 */
const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(?:n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const INTEGER = /^[-+]?(?:0[xX][\da-fA-F]+|0[oO]?[0-7]+|0[bB][01]+|0|[1-9]\d*)$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;

/** Longer than any number that Go can hold, and short enough that converting it costs nothing. */
const LONGEST_NUMBER = 1024;

const digits = (text: string) =>
  text.length <= LONGEST_NUMBER && /^(?:[-+\d]|\.\d)/.test(text) ? text.replaceAll('_', '') : '';

function exactInteger(text: string): bigint {
  const magnitude = BigInt(
    digits(text)
      .replace(/^[-+]/, '')
      .replace(/^0(?=\d)/, '0o'),
  );
  return text.startsWith('-') ? -magnitude : magnitude;
}

/** Past 64 bits, decimal digits are a float and any other base is a string. */
function isInteger(text: string): boolean {
  if (!INTEGER.test(digits(text))) return false;
  if (text.length < 16) return true;
  const value = exactInteger(text);
  return value >= -(2n ** 63n) && value < 2n ** 64n;
}

/** Kubernetes holds what does not fit an int64 as a float. */
function integer(text: string): number | bigint {
  const value = exactInteger(text);
  return Number.isSafeInteger(Number(value)) || value >= 2n ** 63n ? Number(value) : value;
}

function scalar(name: string, matches: (text: string) => boolean, construct: (text: string) => unknown): Type {
  return new Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', resolve: (text) => matches(text ?? ''), construct });
}

export const GO_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      'null',
      (text) => NULL.test(text),
      () => null,
    ),
    scalar(
      'bool',
      (text) => TRUE.test(text) || FALSE.test(text),
      (text) => TRUE.test(text),
    ),
    scalar('int', isInteger, integer),
    scalar(
      'float',
      (text) => FLOAT.test(digits(text)) && Number.isFinite(Number(digits(text))),
      (text) => Number(digits(text)),
    ),
    scalar(
      'merge',
      (text) => text === '<<',
      (text) => text,
    ),
  ],
  explicit: [
    scalar(
      'binary',
      () => true,
      (text) => Buffer.from(text ?? '', 'base64').toString(),
    ),
    // Go ignores tags that it does not know.
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
});
