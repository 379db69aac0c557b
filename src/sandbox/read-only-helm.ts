import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Helm, type HelmOptions } from '../helm/program.js';
import type { Client } from '../kube/client.js';
import type { ConnectionFlags } from '../kube/connection.js';
import { toJson } from '../model/json.js';
import type { RunContext } from '../system/context.js';
import type { Finished } from '../system/process.js';
import { scratchFolder } from '../system/scratch.js';
import { type Overlay, type Read, withLookupProxy } from './lookup-proxy.js';

const NAME = 'source';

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
    const folder = scratchFolder(this.context);
    const kubeconfig = join(folder, 'kubeconfig');
    const { result, reads, failure } = await withLookupProxy(this.client, this.overlay, (server) => {
      const clusters = [{ name: NAME, cluster: { server } }];
      const contexts = [{ name: NAME, context: { cluster: NAME } }];
      writeFileSync(kubeconfig, toJson({ apiVersion: 'v1', kind: 'Config', clusters, contexts }), { mode: 0o600 });
      const helm = new Helm(this.context, { kubeconfig, context: NAME, namespace: this.flags.namespace });
      return helm.runOnCluster(args, { ...options, env: { ...options.env, KUBECACHEDIR: folder } });
    });
    // Our own error names the cluster and the cause; Helm's would name the proxy.
    if (result.code !== 0 && failure) throw failure;
    this.reads.push(...reads);
    return result;
  }
}
