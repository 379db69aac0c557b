import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

/**
 * The build compiles the bundles ahead of time, since compiling them is a large part of a short run. Another Node
 * finds no file under its own name, and loads the bundle as usual.
 */
const cacheFile = (bundle: string) => `${bundle}.${process.version}-${process.platform}-${process.arch}.cache`;
const CHECKSUM_BYTES = 4;

function compile(bundle: string, source: Buffer, cachedData?: Buffer): Script {
  return new Script(`(function(exports,require,module,__filename,__dirname){${source}\n})`, {
    filename: bundle,
    cachedData,
  });
}

/** V8 compares only the length of the source, and runs damaged code as it is. */
function checksum(source: Buffer, code: Buffer): Buffer {
  const bytes = Buffer.alloc(CHECKSUM_BYTES);
  bytes.writeUInt32BE(crc32(code, crc32(source)));
  return bytes;
}

export async function precompile(bundle: string): Promise<void> {
  const { setFlagsFromString } = await import('node:v8');
  const source = readFileSync(bundle);
  // V8 leaves a function uncompiled until its first call, and rejects code that was saved under other flags.
  setFlagsFromString('--no-lazy');
  const script = compile(bundle, source);
  setFlagsFromString('--lazy');
  const code = script.createCachedData();
  writeFileSync(cacheFile(bundle), Buffer.concat([checksum(source, code), code]));
}

/** The bundle, from its saved code. Undefined when there is none that fits both it and this Node. */
export function precompiled(bundle: string): Script | undefined {
  let saved: Buffer;
  try {
    saved = readFileSync(cacheFile(bundle));
  } catch {
    return undefined;
  }
  const source = readFileSync(bundle);
  const code = saved.subarray(CHECKSUM_BYTES);
  if (!checksum(source, code).equals(saved.subarray(0, CHECKSUM_BYTES))) return undefined;
  const script = compile(bundle, source, code);
  return script.cachedDataRejected ? undefined : script;
}

const loaded = new Map<string, { exports: unknown }>();

/** `require` for a bundle, and for the bundles that it requires. */
export function load(bundle: string): unknown {
  const known = loaded.get(bundle);
  if (known) return known.exports;
  const plain = createRequire(bundle);
  const script = precompiled(bundle);
  if (!script) return plain(bundle);
  const folder = dirname(bundle);
  const nested = (id: string) => (/^\.\/.*\.cjs$/.test(id) ? load(join(folder, id)) : plain(id));
  const module = { exports: {} };
  loaded.set(bundle, module);
  script.runInThisContext()(module.exports, Object.assign(nested, plain), module, bundle, folder);
  return module.exports;
}
