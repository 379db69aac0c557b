import { gunzipSync, gzipSync } from 'node:zlib';
import { ok } from './exec.js';
import { faultProxy } from './proxy.js';
import { scenario } from './scenario.js';

export const DRIVERS = ['secret', 'configmap'];
export const NAME = 'meta.helm.sh/release-name';

/** A user whose Helm keeps its releases in this kind of storage. */
export async function userOf(helm, driver) {
  const user = await scenario({ helm });
  user.env.HELM_DRIVER = driver;
  return user;
}

export function bodyOf(record) {
  const data = record.type ? Buffer.from(record.data.release, 'base64').toString() : record.data.release;
  return gunzipSync(Buffer.from(data, 'base64')).toString();
}

/** A release's records as the server has them, oldest first, each with the `text` of its body and that `body` parsed. */
export async function records(user, release, namespace = user.namespace) {
  const path = `/api/v1/namespaces/${namespace}/${user.env.HELM_DRIVER ?? 'secret'}s`;
  const { body } = await user.cluster.request('GET', `${path}?labelSelector=owner%3Dhelm,name%3D${release}`);
  return body.items
    .map((record) => ({ record, text: bodyOf(record), body: JSON.parse(bodyOf(record)) }))
    .sort((a, b) => a.body.version - b.body.version);
}

export async function releases(user) {
  return JSON.parse((await ok(user.helm(['list', '-o', 'json']))).stdout)
    .filter(({ status }) => status !== 'uninstalled')
    .map(({ name }) => name);
}

/** The live ConfigMap, without the cost of starting kubectl. */
export async function liveMap(user, name, namespace = user.namespace) {
  const { status, body } = await user.cluster.request('GET', `/api/v1/namespaces/${namespace}/configmaps/${name}`);
  return status === 404 ? undefined : body;
}

/** Pastes the one indented command of a message that matches. */
export function paste(user, message, pattern) {
  const commands = message
    .split('\n')
    .filter((line) => /^ +(?:HELM_DRIVER=\w+ )?(?:kubectl|helm) /.test(line) && pattern.test(line));
  if (commands.length !== 1) throw new Error(`expected one command like ${pattern} in:\n${message}`);
  return user.run('sh', ['-c', commands[0]]);
}

/** Runs kubectl-adopt, and kills it as soon as the server has taken its `nth` write. A run with fewer writes just ends. */
export function killAfterWrite(user, args, nth) {
  return killedAt(user, nth, (options) => user.adopt([...args, '--concurrency=1'], options));
}

/** The same for any run that `start` makes with the given options. Its children are killed too, as when a CI job is cancelled. */
export async function killedAt(user, nth, start) {
  let writes = 0;
  const { env } = await faultProxy(user, async ({ phase, upstream, reset }) => {
    if (phase !== 'patch' && phase !== 'record') return false;
    if (++writes < nth) return false;
    if (writes === nth) {
      await upstream();
      process.kill(-running.child.pid, 'SIGKILL');
    }
    return reset();
  });
  const running = start({ env, detached: true });
  return running;
}

/** Rewrites the body of one stored revision. `edit` changes the parsed body in place, or gives the record's new data. */
export async function editRevision(user, number, edit) {
  const { record, body } = (await records(user, 'web')).find((revision) => revision.body.version === number);
  const packed = edit(body) ?? gzipSync(JSON.stringify(body)).toString('base64');
  record.data.release = record.type ? btoa(packed) : packed;
  record.metadata.labels.status = body.info.status;
  const path = `/api/v1/namespaces/${user.namespace}/${user.env.HELM_DRIVER ?? 'secret'}s/${record.metadata.name}`;
  await user.cluster.request('PUT', path, record);
}

export async function statuses(user) {
  return (await records(user, 'web')).map(({ body }) => body.info.status);
}
