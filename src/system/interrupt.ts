import type { ChildProcess } from 'node:child_process';
import { setMaxListeners } from 'node:events';
import { Failure } from '../util/errors.js';

/** How long requests under way get to finish, so that the report can say what they did. */
const GRACE_MS = 3000;

/** Turns signals into an orderly stop: nothing new starts, and what is under way is cut off a moment later. */
export class Interrupt {
  private readonly stop = new AbortController();
  private readonly cut = new AbortController();
  readonly stopping: AbortSignal = this.stop.signal;
  readonly cutOff: AbortSignal = this.cut.signal;
  /** While set, signals go here instead: to Helm, which has its own way to stop. */
  forward: ((signal: NodeJS.Signals) => void) | undefined;

  constructor() {
    setMaxListeners(0, this.stopping, this.cutOff);
  }

  receive(signal: NodeJS.Signals): void {
    if (this.forward) {
      this.forward(signal);
      return;
    }
    const failure = new Failure(`interrupted by ${signal}`);
    if (this.stopping.aborted) this.cut.abort(failure);
    this.stop.abort(failure);
    setTimeout(() => this.cut.abort(failure), GRACE_MS).unref();
  }

  /** Sends signals to `child` for as long as `work` runs. After a signal it does not start. */
  async forwarding<T>(child: () => ChildProcess | undefined, work: () => Promise<T>): Promise<T> {
    this.stopping.throwIfAborted();
    this.forward = (signal) => child()?.kill(signal);
    try {
      return await work();
    } finally {
      this.forward = undefined;
    }
  }

  /** The result of `work`, unless a signal comes first. For waits that nothing else can end, such as on stdin. */
  race<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.stopping.throwIfAborted();
      this.stopping.addEventListener('abort', () => reject(this.stopping.reason), { once: true });
      work.then(resolve, reject);
    });
  }
}
