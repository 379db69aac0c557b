import { UsageError } from '../../util/errors.js';

/** Text from UTF-8, or from the UTF-16 that PowerShell writes, with or without a byte order mark. */
export function decode(bytes: Buffer, file: string): string {
  // YAML's own rule (section 5.2): a stream starts with a byte order mark or an ASCII character.
  const [first, second] = bytes;
  const encoding = first === 0xfe || first === 0 ? 'utf-16be' : first === 0xff || second === 0 ? 'utf-16le' : 'utf-8';
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    // Lines that end in a bare CR.
    return text.includes('\n') ? text : text.replaceAll('\r', '\n');
  } catch {
    throw new UsageError(`${file} is neither UTF-8 nor UTF-16 text`, 'Save it as UTF-8.');
  }
}
