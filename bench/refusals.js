// Lists what is refused in the ordinary life of public charts: adopt, deploy again, upgrade and roll back.
// FOLDER holds two versions of each chart, as NAME/old/ and NAME/new/, with their dependencies unpacked in charts/.
// NAME/values.yaml may give values, and NAME/runtime.yaml the objects that the chart's own pods or hooks would create.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { Cluster } from '../test/support/cluster.js';
import { ok, until } from '../test/support/exec.js';
import { HELMS, scenario } from '../test/support/scenario.js';
import { KUBERNETES } from '../test/support/tools.js';
import { callsOut, quietCopy } from './quiet-chart.js';

const STEPS = ['adopt', 'again', 'renderer', 'upgrade', 'rollback'];
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const POD_SECONDS = 15;
const MOST_TRIES = 4;
/** A client-side apply repeats the object in an annotation, and those are limited to 256 KiB. */
const CLIENT_SIDE_LIMIT = 250_000;

const options = { helm: { type: 'string' }, warnings: { type: 'boolean' } };
const { values: flags, positionals } = parseArgs({ options, allowPositionals: true });
const [folder, ...chosen] = positionals;
const helms = HELMS.filter((major) => !flags.helm || flags.helm === String(major));
const isChart = (name) => ['old', 'new'].every((version) => existsSync(join(folder, name, version, 'Chart.yaml')));
const names = chosen.length > 0 || !existsSync(folder ?? '') ? chosen : readdirSync(folder).filter(isChart);
if (names.length === 0 || !names.every(isChart) || helms.length === 0) {
  console.error('Usage: npm run bench:refusals -- FOLDER [NAME...] [--helm 3|4] [--warnings]');
  console.error('Each chart needs FOLDER/NAME/old and FOLDER/NAME/new.');
  process.exit(2);
}

const unique = (list) => [...new Set(list)];
const indented = (text) => text.trim().replace(/^/gm, '    ');
const secondsSince = (start) => `${Math.round((performance.now() - start) / 1000)} s`;

/** Both versions are rendered, so that neither reaches the server with a webhook left in it. */
async function prepare(user, name) {
  const file = resolve(folder, name, 'values.yaml');
  const values = existsSync(file) ? ['-f', file] : [];
  const served = (await ok(user.kubectl(['api-versions']))).stdout.trim().split('\n');
  const capabilities = [`--kube-version=${KUBERNETES}`, `--api-versions=${served},policy/v1/PodDisruptionBudget`];
  const versions = ['old', 'new'].map(async (version) => {
    const args = [name, quietCopy(join(folder, name, version), user.path(version)), ...values];
    const { stdout } = await ok(user.helm(['template', ...args, '--include-crds', ...capabilities]));
    if (callsOut(stdout)) throw new Error(`the ${version} chart still renders a webhook or an APIService`);
    // Of the hooks only Secrets are applied, since pods mount those.
    const isHook = (text) => /^ {4}["']?helm\.sh\/hook["']?:/m.test(text) && !/^kind: Secret/m.test(text);
    const isObject = (text) => /^kind:/m.test(text) && !isHook(text);
    return { args, documents: stdout.split(/^---.*\n/m).filter(isObject) };
  });
  return Promise.all(versions);
}

async function applyByHand(user, name, documents) {
  const isCrd = (text) => /^kind: *["']?CustomResourceDefinition/m.test(text);
  const crds = documents.filter(isCrd);
  if (crds.length > 0) {
    await user.apply(crds, crds.some(({ length }) => length > CLIENT_SIDE_LIMIT) ? ['--server-side'] : []);
    // `kubectl wait` fails on a CRD that has no conditions yet.
    const isEstablished = ({ status }) =>
      status.conditions?.some((one) => one.type === 'Established' && one.status === 'True');
    await until('the CRDs', async () => (await user.cluster.request('GET', CRDS)).body.items.every(isEstablished));
  }
  await user.apply(documents.filter((text) => !isCrd(text)));
  const runtime = resolve(folder, name, 'runtime.yaml');
  if (existsSync(runtime)) await ok(user.kubectl(['create', '--field-manager=runtime', '-f', runtime]));
}

function isRolledOut({ metadata, spec, status }) {
  const wanted = spec.replicas ?? status.desiredNumberScheduled;
  const updated = status.updatedReplicas ?? status.updatedNumberScheduled ?? 0;
  return (
    status.observedGeneration === metadata.generation &&
    (status.readyReplicas ?? status.numberReady ?? 0) === wanted &&
    (updated === wanted || spec.updateStrategy?.type === 'OnDelete')
  );
}

const workloadPaths = ({ namespace }) =>
  ['deployments', 'statefulsets', 'daemonsets'].map((plural) => `/apis/apps/v1/namespaces/${namespace}/${plural}`);

/** Waits for the pods, since several checks read them. Gives the workloads that did not get ready. */
async function unready(user) {
  let left = [];
  const isDone = async () => {
    const lists = await Promise.all(workloadPaths(user).map((path) => user.cluster.request('GET', path)));
    left = lists.flatMap(({ body }) => body.items).filter((workload) => !isRolledOut(workload));
    return left.length === 0;
  };
  await until('the pods', isDone, POD_SECONDS).catch((error) => {
    if (left.length === 0) throw error;
  });
  return left.map(({ metadata }) => metadata.name);
}

/** One run, with what its report says. Helm hides a post-renderer's exit code, so there the findings tell a refusal. */
async function attempt(user, run, added) {
  rmSync(user.path('report.json'), { force: true });
  const { code, stderr } = await run([...added, `--report=${user.path('report.json')}`]);
  const report = existsSync(user.path('report.json')) ? user.readJson('report.json') : {};
  const findings = [...(report.objects ?? []), ...(report.dropped ?? [])].flatMap((object) => {
    const own = object.findings ?? [];
    // An object can also be refused for its state, as when it has another owner.
    const byState =
      ['conflict', 'blocked'].includes(object.state) && !own.some(({ severity }) => severity === 'refuse');
    return [
      ...own,
      ...(byState ? [{ code: object.state, severity: 'refuse', message: object.reason, byState }] : []),
    ].map((finding) => ({ ...finding, object: `${object.kind}/${object.name}` }));
  });
  const refusals = findings.filter(({ severity }) => severity === 'refuse');
  const refused = code === 3 || (code !== 0 && refusals.length > 0);
  return { added, code, stderr, findings, refusals, refused, warnings: report.warnings ?? [] };
}

/** Allowing an immutable field would only make Helm fail, so the --recreate that the refusal offers comes first. */
function wayPast({ stderr, refusals }) {
  const recreate = [...stderr.matchAll(/--recreate[ =]([\w.-]+\/[\w./,:-]*\w)/g)].map(
    ([, name]) => `--recreate=${name}`,
  );
  const codes = refusals.filter(({ byState }) => !byState).map(({ code }) => code);
  const allowed = codes.filter((code) => code !== 'helm-fails' || recreate.length === 0);
  return [...recreate, ...allowed.map((code) => `--allow=${code}`)];
}

/** Repeats a refused step with the flags that get past, so that the later steps are still measured. */
async function step(user, run) {
  const tries = [await attempt(user, run, [])];
  while (tries.at(-1).refused && tries.length < MOST_TRIES) {
    const last = tries.at(-1);
    const added = unique([...last.added, ...wayPast(last)]);
    if (added.length === last.added.length) break;
    tries.push(await attempt(user, run, added));
  }
  return { tries, done: tries.at(-1).code === 0, unready: await unready(user) };
}

async function measure(cluster, helm, name) {
  const start = performance.now();
  const user = await scenario({ cluster, helm });
  const result = { name, helm, steps: {} };
  try {
    const [old, next] = await prepare(user, name);
    await applyByHand(user, name, old.documents);
    result.unready = await unready(user);
    const command = (args) => (added) => user.adopt([...args, '--timeout=60s', ...added]);
    const runs = {
      adopt: command(['upgrade', '--install', ...old.args]),
      again: command(['upgrade', '--install', ...old.args]),
      renderer: (added) =>
        user.helmWithRenderer(['upgrade', ...old.args, ...added.map((flag) => `--post-renderer-args=${flag}`)]),
      upgrade: command(['upgrade', ...next.args]),
      rollback: command(['rollback', name]),
    };
    for (const title of STEPS) {
      result.steps[title] = await step(user, runs[title]);
      // Without these two, what follows would measure something else.
      if (!result.steps[title].done && ['adopt', 'upgrade'].includes(title)) break;
    }
  } catch (error) {
    result.error = error.message;
  }
  // Pods and CRDs would slow the next chart. Its other objects have other names, and each Helm gets a new cluster.
  for (const path of [...workloadPaths(user), CRDS]) await cluster.request('DELETE', path);
  rmSync(user.folder, { recursive: true });
  return { ...result, time: secondsSince(start) };
}

function cellOf(outcome) {
  if (!outcome) return 'not run';
  const codes = unique(outcome.tries.flatMap(({ refusals }) => refusals.map(({ code }) => code)));
  const last = outcome.tries.at(-1);
  const parts = [
    outcome.tries[0].refused && `refused: ${codes.join(', ')}`,
    !outcome.done && (last.refused ? 'NO WAY PAST' : `FAILED (exit ${last.code})`),
  ];
  return parts.filter(Boolean).join('; ') || 'ok';
}

function detailsOf({ name, helm, steps, error, unready: atStart = [] }) {
  const heading = (title) => `\n${name}, Helm ${helm}, ${title}`;
  const notReady = (title, list) => (list.length > 0 ? [`${heading(title)}: not ready: ${list.join(', ')}`] : []);
  const lines = notReady('applied by hand', atStart);
  for (const [title, outcome] of Object.entries(steps)) {
    for (const one of outcome.tries) {
      const { added, code, stderr, findings, refusals, warnings } = one;
      // A repeat has the same warnings as the run before it.
      const withWarnings = flags.warnings && one === outcome.tries[0];
      const shown = withWarnings ? findings.filter(({ severity }) => severity !== 'info') : refusals;
      const body = [
        ...shown.map((found) => `  ${found.severity} ${found.code} ${found.object}: ${found.message}`),
        ...(withWarnings ? warnings.map((warning) => `  warn: ${warning}`) : []),
        ...(code !== 0 && (refusals.length === 0 || one === outcome.tries.at(-1)) ? [indented(stderr)] : []),
      ];
      if (body.length > 0 || added.length > 0)
        lines.push(`${heading([title, ...added].join(' '))}: exit ${code}`, ...body);
    }
    lines.push(...notReady(title, outcome.unready));
  }
  return error ? [...lines, `${heading('the harness')}: FAILED`, indented(error)] : lines;
}

// Exit handlers stop the servers, and a signal alone would skip them.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));

const start = performance.now();
const results = [];
console.log(`| Chart | Helm | ${STEPS.join(' | ')} | Time |\n${'|---'.repeat(STEPS.length + 3)}|`);
for (const helm of helms) {
  const cluster = await (await Cluster.start({ audit: false, stock: false })).runPods();
  for (const name of names) {
    const result = await measure(cluster, helm, name);
    results.push(result);
    console.log(`| ${[name, helm, ...STEPS.map((title) => cellOf(result.steps[title])), result.time].join(' | ')} |`);
  }
  await cluster.stop();
}
for (const line of results.flatMap(detailsOf)) console.log(line);

const outcomes = results.flatMap(({ steps }) => Object.values(steps));
const refused = outcomes.filter(({ tries }) => tries[0].refused).length;
const planned = results.length * STEPS.length;
const unfinished = planned - outcomes.filter(({ done }) => done).length;
console.log(`\n${planned} steps in ${secondsSince(start)}: ${refused} refused at first, ${unfinished} not finished.`);
process.exitCode = unfinished > 0 ? 1 : 0;
