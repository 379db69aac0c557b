import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const PRELOAD = `--require ${JSON.stringify(fileURLToPath(new URL('peak-memory.cjs', import.meta.url)))}`;

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * One timed run, straight to the server, or through a proxy that holds each request for the contender's `delayMs`. A contender's `prepare()` gives the `user`, a `run(env, server)` to time, and
 * optionally a `check()` of the result. A run that knows its own time better returns it as `seconds`.
 */
export async function timeOnce(contender) {
  const { user, run, check } = await contender.prepare();
  const proxy = contender.delayMs ? await countingProxy(user.cluster, contender.delayMs) : undefined;
  const env = proxy ? { KUBECONFIG: user.kubeconfig({ cluster: { server: proxy.server } }) } : {};
  const start = performance.now();
  const result = await run(env, user.cluster.server);
  const seconds = result?.seconds ?? (performance.now() - start) / 1000;
  proxy?.close();
  await check?.(result);
  return seconds * (contender.factor ?? 1);
}

/** One untimed run through a proxy that counts requests. Peak memory is known for Node processes only. */
export async function observeOnce(contender) {
  const { user, run, check } = await contender.prepare();
  const proxy = await countingProxy(user.cluster);
  const peaks = user.write('peaks', '');
  const env = {
    KUBECONFIG: user.kubeconfig({ cluster: { server: proxy.server } }),
    NODE_OPTIONS: PRELOAD,
    BENCH_PEAK_FILE: peaks,
  };
  try {
    const result = await run(env, proxy.server);
    await check?.(result);
  } finally {
    proxy.close();
  }
  const kilobytes = Math.max(...readFileSync(peaks, 'utf8').split('\n').map(Number));
  return { requests: proxy.count() * (contender.factor ?? 1), megabytes: (kilobytes * 1024) / 1e6 || undefined };
}

async function countingProxy(cluster, delayMs = 0) {
  const tls = { cert: readFileSync(cluster.caFile), key: readFileSync(cluster.path('apiserver.key')) };
  const agent = new https.Agent({ keepAlive: true, ca: tls.cert });
  let count = 0;
  const listener = https.createServer(tls, async (request, response) => {
    count++;
    if (delayMs) await setTimeout(delayMs);
    const { method, url, headers } = request;
    const forward = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    request.pipe(
      https.request(cluster.server + url, { method, headers, agent }, forward).on('error', () => response.destroy()),
    );
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  return {
    server: `https://127.0.0.1:${listener.address().port}`,
    count: () => count,
    close() {
      listener.close().closeAllConnections();
      agent.destroy();
    },
  };
}
