import { expect } from 'chai';
import { findTerraform } from '../../../src/helm/caller.js';
import { decideIntent } from '../../../src/helm/intent.js';

describe('a caller that embeds Helm', () => {
  const given = { release: 'web', namespace: 'shop', write: true };
  const decide = (explicit, terraform) => decideIntent(undefined, explicit, {}, () => ({}), terraform);
  const terraform = (...argv) => {
    const processes = [['terraform-provider-helm_v3.1.2'], argv];
    const inspect = (pid) => processes[pid] && { parent: pid + 1, argv: processes[pid], names: [processes[pid][0]] };
    return findTerraform(0, { TF_PLUGIN_MAGIC_COOKIE: 'set' }, inspect);
  };

  it('is warned unless it names the cluster', () => {
    expect(decide(given).clusterAssumed).to.equal(true);
    expect(decide({ ...given, context: 'prod' }).clusterAssumed).to.equal(false);
  });

  it('must name it under Terraform, and writes only in an apply', () => {
    expect(() => decide(given, terraform('tofu', 'apply'))).to.throw('which cluster');
    const mode = (...argv) => decide({ ...given, context: 'prod' }, terraform(...argv)).mode;
    expect(mode('terraform', '-chdir=apply', 'plan', '-out', 'apply')).to.equal('dry-run');
    expect(mode('tofu', '-chdir=plan', 'apply', 'plan')).to.equal('write');
  });
});
