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

const digits = (text: string) => (/^[-+.\d]/.test(text) ? text.replaceAll('_', '') : '');

function integer(text: string): number | bigint {
  const magnitude = BigInt(
    digits(text)
      .replace(/^[-+]/, '')
      .replace(/^0(?=\d)/, '0o'),
  );
  const value = text.startsWith('-') ? -magnitude : magnitude;
  const fitsInt64 = value >= -(2n ** 63n) && value < 2n ** 64n;
  return Number.isSafeInteger(Number(value)) || !fitsInt64 ? Number(value) : value;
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
    scalar('int', (text) => INTEGER.test(digits(text)), integer),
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
