import { ok } from '../test/support/exec.js';
import { deployment, service } from '../test/support/objects.js';
import { HELMS, scenario } from '../test/support/scenario.js';
import { configMaps, createApplied, RELEASE, says, secrets, times } from './objects.js';

const ROUNDS = { routine: 31, first: 7, far: 2 };
const FAR_AWAY_MS = 40;
/** Helm keeps ten revisions, and reads them all. */
const FULL_HISTORY = 10;

export function application(scaled) {
  const workloads = times(scaled(40), (index) => [deployment(`web-${index}`), service(`web-${index}`)]);
  return [...workloads.flat(), ...configMaps(scaled(100)), ...secrets(scaled(20))];
}

/** Whole deploys through us, each beside plain Helm on objects that are alike. */
export function deploys(cluster, scale) {
  const objects = application((amount) => Math.max(1, Math.round(amount * scale)));

  async function unowned(helm, rendered = objects) {
    const user = await scenario({ cluster, helm });
    await createApplied(user, objects);
    return { user, chart: user.chart(rendered) };
  }

  /** Every object was adopted, so every one needs its guard in each render. */
  function routine(helm, label, run, check) {
    let site;
    return {
      label: `${label}, Helm ${helm}`,
      rounds: ROUNDS.routine,
      async prepare() {
        if (!site) {
          site = await unowned(helm);
          await ok(site.user.adopt(['install', RELEASE, site.chart]));
          for (let revision = 1; revision < FULL_HISTORY; revision++) await run(site, {});
        }
        return { user: site.user, run: (env) => run(site, env), check };
      },
    };
  }

  const first = (helm, label, run, check, rendered) => ({
    label: `${label}, Helm ${helm}`,
    rounds: ROUNDS.first,
    async prepare() {
      const site = await unowned(helm, rendered);
      return { user: site.user, run: (env) => run(site, env), check };
    },
  });

  const upgrade =
    (program, ...flags) =>
    ({ user, chart }, env) =>
      ok(user[program](['upgrade', '--install', RELEASE, chart, ...flags], { env }));
  const [amount, deployed] = [objects.length, says('STATUS: deployed')];
  const changed = objects.with(0, deployment('web-0', { container: { image: 'app:2' } }));
  const contenders = (helm) => ({
    upgrade: routine(helm, `\`upgrade\` of ${amount} unchanged objects`, upgrade('adopt'), says(` owned=${amount} `)),
    renderer: routine(helm, 'The same by the post-renderer', upgrade('helmWithRenderer'), deployed),
    plain: routine(helm, 'Plain `helm upgrade`', upgrade('helm'), deployed),
    first: first(helm, `First adoption of ${amount} objects`, upgrade('adopt'), says(`adopted=${amount} `)),
    stored: first(
      helm,
      'The same with a new image, stored as found',
      upgrade('adopt'),
      says(`adopted=${amount} `),
      changed,
    ),
    take: first(helm, '`helm upgrade --take-ownership`', upgrade('helm', '--take-ownership'), deployed),
  });
  const far = (contender) => ({
    ...contender,
    label: `${contender.label}, ${FAR_AWAY_MS} ms away`,
    rounds: ROUNDS.far,
    delayMs: FAR_AWAY_MS,
  });
  return Object.fromEntries(
    HELMS.flatMap((helm) =>
      Object.entries(contenders(helm)).flatMap(([name, contender]) => [
        [name + helm, contender],
        [`far-${name}${helm}`, far(contender)],
      ]),
    ),
  );
}
