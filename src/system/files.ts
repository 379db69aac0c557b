import {
  accessSync,
  constants,
  createReadStream,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { decode } from '../objects/manifests/decode.js';
import { inMib, LIMITS } from '../objects/manifests/limits.js';
import { codeOf, Failure, messageOf, UsageError } from '../util/errors.js';
import { tryParseJson } from '../util/json.js';

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EACCES: 'permission denied',
  EISDIR: 'it is a folder',
  ENOTDIR: 'part of the path is not a folder',
};

export function causeOf(error: unknown): string {
  return CAUSES[codeOf(error) ?? ''] ?? messageOf(error);
}

/** Reads a stream to its end, and stops as soon as it passes the limit. */
export async function readBounded(
  stream: AsyncIterable<Buffer>,
  name: string,
  limit = LIMITS.inputBytes,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > limit) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new UsageError(`cannot read ${name}: ${causeOf(error)}`, 'Check the path and its permissions.');
  }
  if (size > limit) throw tooLarge(name, limit);
  return Buffer.concat(chunks);
}

export function tooLarge(name: string, limit: number): UsageError {
  return new UsageError(
    `${name} is larger than the limit of ${inMib(limit)}`,
    'Check the input. Manifests can be adopted in parts.',
  );
}

export function readFileBounded(path: string, limit?: number): Promise<Buffer> {
  return readBounded(createReadStream(path, { highWaterMark: 1024 * 1024 }), path, limit);
}

/** Undefined when it is not JSON. A parsed value takes up to a hundred times its bytes, so the values are counted first. */
export async function readJsonFile(path: string): Promise<unknown> {
  const text = decode(await readFileBounded(path, 4 * LIMITS.inputBytes), path);
  const marks = /[,[{]/g;
  for (let values = 0; marks.test(text); values++)
    if (values > LIMITS.marks)
      throw new UsageError(`${path} holds too many values to be a file of ours`, 'Check that it is the right file.');
  return tryParseJson(text);
}

function statOrUndefined(path: string) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export function isFolder(path: string): boolean {
  return statOrUndefined(path)?.isDirectory() ?? false;
}

/** A file stands for itself, a folder for the manifests in it, as in kubectl. */
export function manifestFiles(path: string, recursive: boolean): string[] {
  if (!isFolder(path)) return [path];
  try {
    return readdirSync(path, { recursive, encoding: 'utf8' })
      .filter((name) => /\.(?:ya?ml|json)$/.test(name))
      .sort()
      .map((name) => join(path, name))
      .filter((file) => !isFolder(file));
  } catch (error) {
    throw new UsageError(`cannot read ${path}: ${causeOf(error)}`, 'Check the path and its permissions.');
  }
}

/** Fails now, before the cluster is changed, if the file could not be written afterwards. */
export function checkWritable(path: string): void {
  const existing = statOrUndefined(path);
  try {
    if (existing?.isDirectory()) throw new Error(CAUSES.EISDIR);
    accessSync(existing && !existing.isFile() ? path : `${dirname(path)}/`, constants.W_OK);
  } catch (error) {
    throw new UsageError(`cannot write ${path}: ${causeOf(error)}`, 'Name a file in a folder that you can write to.');
  }
}

/** A reader sees the old file or the whole new one. Devices and pipes, such as /dev/stderr, are written directly. */
export function writeAtomically(path: string, text: string, mode = 0o666): void {
  const existing = statOrUndefined(path);
  let temporary: string | undefined;
  try {
    if (existing && (!existing.isFile() || /^\/dev\/(?:std|fd\/)/.test(path))) {
      writeFileSync(path, text, { flag: 'a' });
      return;
    }
    const target = existing ? realpathSync(path) : path;
    temporary = `${target}.${process.pid}.${Date.now()}.tmp`;
    writeFileSync(temporary, text, { mode, flag: 'wx', flush: true });
    renameSync(temporary, target);
  } catch (error) {
    if (temporary) rmSync(temporary, { force: true });
    throw new Failure(
      `cannot write ${path}: ${causeOf(error)}`,
      'Check the folder, its permissions and the free space.',
    );
  }
}

/** Every file of this name in a folder on PATH. */
export function onPath(name: string, env: NodeJS.ProcessEnv): string[] {
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, name)).filter((path) => statOrUndefined(path)?.isFile());
}
