import type { TargetRelease } from '../../../helm/cluster.js';
import type { Located } from '../../../objects/kubernetes.js';
import { scratchFolder } from '../../../system/scratch.js';
import { serviceRanges } from '../plan/copy.js';
import type { SourceState } from '../plan/source-state.js';
import type { Programs } from '../sandbox/programs.js';
import { LocalCluster } from './local-cluster.js';
import { type Leftovers, Scratch } from './scratch.js';

/** A control plane on loopback that we start, and that goes as a whole. */
export class LocalScratch extends Scratch {
  private readonly local: LocalCluster;

  constructor(source: TargetRelease, sourceState: SourceState, programs: Programs, keep: boolean) {
    super(source, sourceState);
    // The control plane removes its folder itself, unless it is kept.
    this.local = new LocalCluster(programs, scratchFolder({ defer: () => {} }), {
      flags: serviceRanges(sourceState.originals, this.addresses),
      namespace: source.release.namespace,
      keep,
      signal: source.cluster.context.interrupt.stopping,
    });
  }

  start(): Promise<void> {
    this.source.cluster.context.progress('Starting etcd and kube-apiserver');
    return this.local.start();
  }

  async admit(objects: Located[]): Promise<void> {
    this.observer.track(objects);
  }

  async close(keep: boolean): Promise<Leftovers> {
    const { plane, kubeconfig } = this.local;
    const running = { kubeconfig, folder: plane.folder, pids: plane.pids };
    this.local.nodes?.stop();
    if (keep) plane.abandon();
    else await plane.stop();
    return keep ? { running } : {};
  }

  protected connection() {
    return { kubeconfig: this.local.kubeconfig };
  }

  protected async findControllers(): Promise<boolean> {
    // A pod may refer to an object that is not copied, and then it does not wait.
    if (!(await this.local.startControllers((object) => this.observer.isTracked(object)))) return false;
    await this.until('kube-controller-manager', () => {
      this.local.plane.check();
      return this.hasDefaultAccount();
    });
    return true;
  }

  protected mayOverwrite(): boolean {
    return true;
  }
}
