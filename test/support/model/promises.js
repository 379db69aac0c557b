import { ok as assert } from 'node:assert';
import { NAMES } from './charts.js';

/**
 * What the guard and the lock promise, and no more. Helm is the oracle for what Helm does, so the model does not imitate
 * it: it compares the cluster before a step with the cluster after it. Plain Helm may delete a guarded object only where
 * `keep` is missing, and `keep` may go missing only through a revision that Helm made without us.
 */
export class Model {
  guarded = new Set();
  locked = new Set();

  /** `state` is what `World.read` gives. */
  constructor(state) {
    this.state = state;
  }

  /** Throws unless the step kept every promise; then takes on the promises that it made. */
  advance(step, result, after) {
    const before = this.state;
    const added = after.revisions.filter(({ uid }) => !before.revisions.some((known) => known.uid === uid));
    assert(!result.output.includes('unexpected failure'), 'kubectl-adopt crashed');
    if (step.do === 'lock' && before.revisions.length > 0) assert(result.ok, 'lock failed');
    if (step.do === 'unlock') assert(result.ok, 'lock --remove failed');
    if (['deploy', 'rollback'].includes(step.do))
      assert(!result.output.includes('cannot leave that release'), 'the lock got in the way of its own release');

    for (const name of NAMES) {
      const change = { name, step, result, before, after, added, was: before.objects[name], is: after.objects[name] };
      if (this.locked.has(name)) checkLock(change);
      if (change.is?.uid !== change.was.uid) {
        assert(!this.guarded.has(name) || helmMayDelete(change), `${name} was guarded, and is deleted`);
        assert(isPlainHelm(step) || ['deploy', 'former', 'rollback'].includes(step.do), `${step.do} deleted ${name}`);
        this.guarded.delete(name);
        continue;
      }
      if (step.do === 'disown' && result.ok && step.lists.includes(name)) checkDisowned(change);
      if (beginsGuard(change)) this.guarded.add(name);
      if (endsGuard(change)) this.guarded.delete(name);
      if (this.guarded.has(name)) checkGuard(change);
      if (step.do === 'unlock') this.locked.delete(name);
      const lockable = change.is.owner === after.release && after.revisions.some(({ lists }) => lists[name]);
      if (step.do === 'lock' && this.guarded.has(name) && lockable) this.locked.add(name);
    }
  }
}

const isGuardedDeploy = (step) => step.do === 'move' || (step.do === 'deploy' && step.route !== 'plain');
const isPlainHelm = (step) =>
  step.route === 'plain' || (!step.route && ['rollback', 'uninstall', 'loseHistory'].includes(step.do));
const isInstalled = ({ revisions }) => revisions.length > 0 && revisions.at(-1).status !== 'uninstalled';

function checkLock({ name, was, is }) {
  assert(is?.uid === was.uid, `${name} was locked, and is deleted`);
  assert(is.owner === was.owner, `${name} was locked, and has left its release`);
}

function checkDisowned({ name, after, is }) {
  assert(is.owner !== after.release && is.liveOnly, `disown left ${name} marked, or changed it`);
  assert(!after.revisions.some(({ lists }) => lists[name]), `disown left ${name} in the history`);
}

function helmMayDelete({ name, step, before, added, was }) {
  if (!isPlainHelm(step)) return false;
  // An uninstall reads the manifest.
  if (step.do === 'uninstall') return before.revisions.at(-1).lists[name]?.keep === false;
  const undone = step.do === 'deploy' && step.fails && step.atomic && step.lists.includes(name);
  if (!isInstalled(before) && step.do === 'deploy') return undone;
  // An upgrade or a rollback reads the live object, from which a plain upgrade may just have removed `keep`.
  return added.some(({ lists }) => !lists[name]) && (!was.keep || undone);
}

function beginsGuard({ name, step, result, before, after, was, is }) {
  if (isPlainHelm(step) || is.owner !== after.release) return false;
  if (was.owner !== is.owner) return step.do !== 'rename';
  // It has our release's marks and was there first, and no record says that its guard was ended.
  const deployed = before.revisions.some(({ lists }) => lists[name]);
  return isGuardedDeploy(step) && result.ok && step.lists.includes(name) && !deployed && !was.remembers;
}

/**
 * A forced replace drops every field that the manifest lacks. So does a client-side rollback of Helm 4 that brings an
 * object back into the release, because it takes the live object for its own last write. Only our own commands are still
 * running afterwards, to put the fields back.
 */
function helmMayOverwrite({ name, step, after, added }) {
  if (step.force && (step.lists?.includes(name) || added.some(({ lists }) => lists[name]))) return true;
  const rollsBack = step.do === 'rollback' || (step.fails && step.atomic);
  const [left, restored] = after.revisions.slice(-2);
  const bringsBack = rollsBack && added.includes(restored) && restored.lists[name] && !left.lists[name];
  return after.helm === 4 && bringsBack && restored.clientSide && !['upgrade', 'rollback'].includes(step.route);
}

function endsGuard(change) {
  const { name, step, result, before, after, was, is } = change;
  // An undo may have taken the marks from an object that the history still lists.
  const held = was.owner === before.release || (step.do === 'disown' && !was.owner);
  const named = result.ok && step.lists?.includes(name) && held;
  if (step.do === 'unguard' || step.do === 'disown') return named;
  // An undo is complete only once the release no longer lists the object.
  if (step.do === 'undo') return named && !(isInstalled(before) && before.revisions.at(-1).lists[name]);
  // Nothing can restore a guard when the object and the history have both lost every trace of it.
  const forgotten = !is.remembers && !after.revisions.some(({ lists }) => lists[name]?.marker);
  const reinstalls = step.do === 'deploy' && !isInstalled(before);
  const erases = helmMayOverwrite(change) || reinstalls || step.do === 'loseHistory' || step.do === 'uninstall';
  return forgotten && (step.do === 'kubectl' || (isPlainHelm(step) && erases));
}

function checkGuard(change) {
  const { name, step, result, after, added, was, is } = change;
  assert(is.liveOnly || helmMayOverwrite(change), `${name} lost its live-only field`);
  const exposed = step.do !== 'rename' && added.some(({ lists }) => lists[name]?.keep === false);
  const plainlyListed = step.route === 'plain' && step.lists.includes(name);
  assert(is.keep || !was.keep || exposed || plainlyListed || step.do === 'kubectl', `${name} lost its live keep`);
  if (step.route === 'rollback') assert(!exposed, `our rollback stored ${name} without keep`);

  if (isGuardedDeploy(step) && step.lists.includes(name)) {
    // A revision "as found" may come first. It is a copy of the last one, which plain Helm may have made.
    const own = added.find(({ lists }) => step.lists.every((listed) => lists[listed]));
    assert(own?.lists[name]?.keep !== false, `a guarded deploy stored ${name} without keep`);
    if (result.ok) assert(is.keep && is.remembers, `a guarded deploy did not restore the live guard of ${name}`);
  }
  if (step.do === 'former') assert(is.owner === was.owner, `the former release took ${name} back`);
  if (step.do === 'adopt' && result.ok && step.lists.includes(name) && is.owner === after.release)
    assert(is.keep, `the bare command did not restore the live keep of ${name}`);
}
