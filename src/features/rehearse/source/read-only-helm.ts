import { Helm, type HelmOptions } from '../../../helm/program.js';
import type { Client } from '../../../kube/client.js';
import type { ConnectionFlags } from '../../../kube/connection.js';
import type { RunContext } from '../../../system/context.js';
import type { Finished } from '../../../system/process.js';
import { scratchFolder } from '../../../system/scratch.js';
import { type Overlay, type Read, withLookupProxy } from './lookup-proxy.js';

/** A Helm that reaches the cluster only through the lookup proxy. `flags` are the user's, for the commands in remedies. */
export class ReadOnlyHelm extends Helm {
  /** What it has read from the cluster. */
  readonly reads: Read[] = [];
  overlay: Overlay | undefined;

  constructor(
    context: RunContext,
    private readonly flags: ConnectionFlags,
    private readonly client: Client,
  ) {
    super(context, flags);
  }

  override async runOnCluster(args: string[], options: HelmOptions = {}): Promise<Finished> {
    const env = { ...options.env, KUBECACHEDIR: scratchFolder(this.context) };
    const { result, reads, failure } = await withLookupProxy(this.client, this.overlay, (inlineKubeconfig) =>
      new Helm(this.context, { inlineKubeconfig, namespace: this.flags.namespace }).runOnCluster(args, {
        ...options,
        env,
      }),
    );
    // Our own error names the cluster and the cause; Helm's would name the proxy.
    if (result.code !== 0 && failure) throw failure;
    this.reads.push(...reads);
    return result;
  }
}
