import { isUtf8 } from 'node:buffer';
import { UsageError } from '../model/errors.js';

/** Text from UTF-8, or from the UTF-16 that PowerShell writes, with or without a byte order mark. */
export function decode(bytes: Buffer, file: string): string {
  const text = decodeUtf16(bytes) ?? (isUtf8(bytes) ? bytes.toString('utf8') : undefined);
  if (text === undefined) throw new UsageError(`${file} is neither UTF-8 nor UTF-16 text`, 'Save it as UTF-8.');
  // Lines that end in a bare CR.
  return text.includes('\n') ? text : text.replaceAll('\r', '\n');
}

function decodeUtf16(bytes: Buffer): string | undefined {
  if (bytes.length < 2 || bytes.length % 2 !== 0) return undefined;
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return bytes.toString('utf16le');
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) {
    return Buffer.from(bytes).swap16().toString('utf16le');
  }
  return undefined;
}
