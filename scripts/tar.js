import { createWriteStream } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';

const BLOCK = 512;

/**
 * Writes `{name, mode, content}` files as a .tar.gz with nothing but plain files and their folders. The system's tar
 * differs between machines, and may add owners, attributes or a "./" entry that Helm or krew refuse.
 */
export function writeArchive(path, files) {
  const folders = [...new Set(files.map(({ name }) => dirname(name)))].filter((name) => name !== '.');
  const blocks = [
    ...folders.map((name) => header(`${name}/`, 0o755, 0, '5')),
    ...files.flatMap(({ name, mode, content }) => [
      header(name, mode, content.length, '0'),
      content,
      Buffer.alloc(-content.length & (BLOCK - 1)),
    ]),
    Buffer.alloc(2 * BLOCK),
  ];
  return pipeline(blocks, createGzip(), createWriteStream(path));
}

/** A POSIX ustar header, owned by root and dated 1970. */
function header(name, mode, size, type) {
  const octal = (value, digits) => `${value.toString(8).padStart(digits, '0')}\0`;
  const [uid, gid, mtime] = [octal(0, 7), octal(0, 7), octal(0, 11)];
  const block = Buffer.alloc(BLOCK);
  block.write(name, 0, 100);
  block.write([octal(mode, 7), uid, gid, octal(size, 11), mtime, ' '.repeat(8), type].join(''), 100);
  block.write('ustar\x0000', 257);
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  block.write(octal(checksum, 6), 148);
  return block;
}
