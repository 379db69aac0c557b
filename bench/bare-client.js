// What the floors share: Node's own HTTPS client over kept-alive connections, and nothing else.
import { readFileSync } from 'node:fs';
import https from 'node:https';

export const settings = JSON.parse(process.env.BENCH_FLOOR);
const { server, caFile, token, namespace, concurrency } = settings;
export const agent = new https.Agent({ keepAlive: true, maxSockets: concurrency, ca: readFileSync(caFile) });
export const CONFIG_MAPS = `/api/v1/namespaces/${namespace}/configmaps`;

export function request(method, path, as, body) {
  const headers = {
    authorization: `Bearer ${token}`,
    accept: `application/json;as=${as};g=meta.k8s.io;v=v1`,
    'content-type': 'application/merge-patch+json',
  };
  return new Promise((resolve, reject) => {
    const collect = (response) => {
      const chunks = [];
      response.on('data', (chunk) => chunks.push(chunk));
      response.on('end', () =>
        response.statusCode === 200
          ? resolve(Buffer.concat(chunks))
          : reject(new Error(`${response.statusCode} ${path}`)),
      );
    };
    https
      .request(server + path, { method, headers, agent }, collect)
      .on('error', reject)
      .end(body);
  });
}

export async function list(path) {
  return JSON.parse(await request('GET', path, 'PartialObjectMetadataList')).items;
}
