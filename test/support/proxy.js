import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { afterTest } from './scenario.js';

/** Listens on loopback until the test ends, and returns the port. */
export async function serve(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return server.address().port;
}

/**
 * A TLS proxy before the user's real server. `intercept` sees each of kubectl-adopt's requests, and returns true when it
 * has dealt with it; anything else is forwarded. It gets `{method, url, headers, body, phase, peer}` and these actions:
 * `status(code, headers, fields)`, `html(code)`, `reset()`, `hang()`, and `upstream()`, which sends the request on and
 * returns the reply without passing it back. The result's `env` aims a run at the proxy.
 */
export async function faultProxy(user, intercept) {
  const { cluster } = user;
  const tls = { cert: readFileSync(cluster.caFile), key: readFileSync(cluster.path('apiserver.key')) };
  const agent = new https.Agent({ keepAlive: true, ca: tls.cert });
  afterTest(() => agent.destroy());
  const requests = [];

  const handle = async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const { method, url } = request;
    const headers = { ...request.headers };
    if (headers['impersonate-group']) headers['impersonate-group'] = request.headersDistinct['impersonate-group'];
    const upstream = () =>
      new Promise((resolve, reject) => {
        const collect = async (reply) =>
          resolve({ code: reply.statusCode, headers: reply.headers, body: Buffer.concat(await reply.toArray()) });
        https
          .request(cluster.server + url, { method, headers, agent }, collect)
          .on('error', reject)
          .end(body);
      });
    const reply = (code, replyHeaders, content) => Boolean(response.writeHead(code, replyHeaders).end(content));
    const exchange = {
      method,
      url,
      headers,
      body: body.toString(),
      phase: phaseOf(method, url, body),
      peer: request.socket.getPeerCertificate() ?? {},
      upstream,
      status: (code, extra, fields) =>
        reply(
          code,
          { 'content-type': 'application/json', ...extra },
          JSON.stringify({ kind: 'Status', status: 'Failure', code, message: 'injected', ...fields }),
        ),
      html: (code) => reply(code, { 'content-type': 'text/html' }, '<html><body>Gateway says no</body></html>'),
      reset: () => Boolean(request.socket.destroy()),
      hang: () => true,
    };
    if (headers['user-agent']?.startsWith('kubectl-adopt/')) {
      requests.push(exchange);
      if ((await intercept(exchange)) === true) return;
    }
    // A watch has no end to wait for.
    if (/[?&]watch=/.test(url))
      return https
        .request(cluster.server + url, { method, headers, agent }, (events) =>
          events.pipe(response.writeHead(events.statusCode, events.headers)),
        )
        .on('error', () => request.socket.destroy())
        .end();
    const real = await upstream();
    reply(real.code, real.headers, real.body);
  };
  const port = await serve(
    https.createServer({ ...tls, requestCert: true, rejectUnauthorized: false }, (request, response) =>
      handle(request, response).catch(() => request.socket.destroy()),
    ),
  );
  const server = `https://127.0.0.1:${port}`;
  return { server, requests, env: { KUBECONFIG: user.kubeconfig({ cluster: { server } }) } };
}

function phaseOf(method, url, body) {
  if (url.includes('dryRun=')) return 'preflight';
  if (url.includes('selfsubjectaccessreviews')) return 'permissions';
  if (url.includes('selfsubjectreviews')) return 'identity';
  if (url.endsWith('/events')) return 'event';
  if (method !== 'GET')
    return /sh\.helm\.release\.|\.as-found\./.test(url + (method === 'POST' ? body : '')) ? 'record' : 'patch';
  if (/^\/(?:api\/v1|apis(?:\/[^/]+\/[^/]+)?)$/.test(url)) return 'discovery';
  return url.includes('?') ? 'list' : 'read';
}

/** A CONNECT proxy that takes every tunnel to the user's server, whatever host was asked for. */
export async function tunnelProxy(user) {
  const tunnels = [];
  const server = http.createServer().on('connect', (request, socket) => {
    tunnels.push(request.url);
    const upstream = connect(Number(new URL(user.cluster.server).port), '127.0.0.1', () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(upstream).pipe(socket);
    });
    upstream.on('error', () => socket.destroy());
    socket.on('error', () => {}).on('close', () => upstream.destroy());
  });
  return { url: `http://127.0.0.1:${await serve(server)}`, tunnels };
}
