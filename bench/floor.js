// The least that any client must do: one metadata list, then one patch for each object, over kept-alive connections.
import { readFileSync } from 'node:fs';
import https from 'node:https';

const { server, caFile, token, namespace, marks, concurrency } = JSON.parse(process.env.BENCH_FLOOR);
const agent = new https.Agent({ keepAlive: true, maxSockets: concurrency, ca: readFileSync(caFile) });
const collection = `${server}/api/v1/namespaces/${namespace}/configmaps`;

function request(method, url, as, body) {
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
          : reject(new Error(`${response.statusCode} ${url}`)),
      );
    };
    https.request(url, { method, headers, agent }, collect).on('error', reject).end(body);
  });
}

const queue = JSON.parse(await request('GET', collection, 'PartialObjectMetadataList')).items.values();
const patch = JSON.stringify({ metadata: marks });
await Promise.all(
  Array.from({ length: concurrency }, async () => {
    for (const { metadata } of queue)
      await request('PATCH', `${collection}/${metadata.name}`, 'PartialObjectMetadata', patch);
  }),
);
agent.destroy();
