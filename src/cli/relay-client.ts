import { request } from 'node:http';
import { readBounded } from '../system/files.js';
import { Exit, type ExitCode } from '../util/errors.js';

/** The post-renderer of a Helm that we started: it hands the manifests to that parent, and prints the answer. */
export async function relay(socketPath: string, print: (manifests: Buffer) => void): Promise<ExitCode> {
  const input = await readBounded(process.stdin, 'the render');
  return new Promise((resolve, reject) => {
    request({ socketPath, method: 'POST', path: '/' }, (response) => {
      response.on('error', reject).on('end', () => resolve(response.statusCode === 200 ? Exit.done : Exit.failure));
      response.on('data', print);
    })
      .on('error', reject)
      .end(input);
  });
}
