import fc from 'fast-check';
import { NAMES } from './charts.js';
import { Model } from './promises.js';

const weighted = (...choices) =>
  fc.oneof(...choices.map(([weight, value]) => ({ weight, arbitrary: fc.constant(value) })));
const sometimes = (oneIn) => weighted([oneIn - 1, false], [1, true]);
const step = (name, fields) => fc.record({ do: fc.constant(name), ...fields }, { noNullPrototype: true });

const some = weighted([4, NAMES], ...NAMES.map((name) => [1, [name]]));
const deploy = (route, lists) =>
  step('deploy', {
    route,
    lists,
    force: sometimes(4),
    fails: weighted([4, false], [1, 'hook'], [1, 'midway']),
    atomic: weighted([3, true], [1, false]),
    clientSide: sometimes(4),
  });
const guardedRoute = fc.constantFrom('upgrade', 'post-renderer');
const mayDrop = weighted([5, NAMES], [2, []], ...NAMES.map((name) => [1, [name]]));

/** Each kind of step, with its weight. */
const STEPS = [
  [6, deploy(guardedRoute, mayDrop)],
  [5, deploy(fc.constant('plain'), mayDrop)],
  [4, step('rollback', { back: fc.integer({ min: 1, max: 4 }), force: sometimes(6) })],
  [2, step('rollback', { route: fc.constant('rollback'), back: fc.integer({ min: 1, max: 4 }) })],
  [4, step('kubectl', { erases: fc.constantFrom('annotations', 'metadata', 'keep'), lists: some })],
  [2, step('uninstall', { keepHistory: sometimes(4) })],
  [2, step('adopt', { lists: some })],
  [1, step('undo', { lists: some })],
  [1, step('unguard', { lists: some })],
  [2, step('lock')],
  [1, step('unlock')],
  [1, step('loseHistory')],
  [1, step('disown', { lists: some })],
  [1, step('rename')],
  [2, step('move', { lists: fc.constant(NAMES), fails: weighted([3, false], [1, 'hook']), atomic: fc.constant(true) })],
  [3, step('former', { command: fc.constantFrom('rollback', 'uninstall') })],
];

/** Every sequence begins with an adoption, in a release that may exist already. */
const opening = fc.record(
  {
    installed: fc.boolean(),
    usersKeep: sometimes(5),
    first: fc.oneof(
      { weight: 4, arbitrary: deploy(guardedRoute, fc.constant(NAMES)) },
      { weight: 1, arbitrary: step('adopt', { lists: fc.constant(NAMES) }) },
    ),
  },
  { noNullPrototype: true },
);

class Command {
  constructor(step) {
    this.step = step;
  }

  check({ state, locked }) {
    if (this.step.do === 'rollback') return state.revisions.length > 1;
    if (this.step.do === 'unlock') return locked.size > 0;
    if (this.step.do === 'former') return state.former !== undefined;
    return ['deploy', 'adopt', 'undo', 'unguard', 'kubectl'].includes(this.step.do) || state.revisions.length > 0;
  }

  async run(model, world) {
    const result = await world.take(this.step, model.state);
    const after = await world.read();
    try {
      model.advance(this.step, result, after);
    } catch (error) {
      const evidence = JSON.stringify({ before: model.state, after });
      throw new Error(`${error.message}\n${this} said:\n${result.output}\n${evidence}`);
    }
    model.state = await world.replenish(after);
  }

  toString() {
    return JSON.stringify(this.step, (_, value) => (value === false ? undefined : value));
  }
}

/** Plays one sequence in a namespace of its own. */
async function play(stage, { first, ...start }, commands) {
  const world = await stage.newWorld(start);
  try {
    const model = new Model(await world.read());
    await new Command(first).run(model, world);
    await fc.asyncModelRun(() => ({ model, real: world }), commands);
  } finally {
    await world.close();
  }
}

/** The property that every sequence of up to `maxCommands` steps after the adoption keeps the promises. */
export function promisesHold(stage, maxCommands) {
  const steps = fc.oneof(...STEPS.map(([weight, arbitrary]) => ({ weight, arbitrary })));
  const commands = fc.commands([steps.map((drawn) => new Command(drawn))], { maxCommands, size: 'max' });
  return fc.asyncProperty(opening, commands, (start, drawn) => play(stage, start, drawn));
}
