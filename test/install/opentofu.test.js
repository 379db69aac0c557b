import { expect } from 'chai';
import { freePorts } from '../support/cluster.js';
import { exits, ok } from '../support/exec.js';
import { configMap, failing } from '../support/objects.js';
import { KEEP, scenario } from '../support/scenario.js';
import { tool } from '../support/tools.js';

const OWNER = 'meta.helm.sh/release-name';

/** Writes `main.tf` and returns a function that runs OpenTofu on it. The provider comes from a local folder. */
async function workspace(user, provider, configuration) {
  const mirror = `provider_installation {\n filesystem_mirror { path = "${tool(`${provider}-provider`)}" }\n}\n`;
  const TF_CLI_CONFIG_FILE = user.write('tofurc', mirror);
  const source = `${provider} = { source = "registry.terraform.io/hashicorp/${provider}" }`;
  user.write('provider.tf', `terraform {\n required_providers {\n ${source}\n }\n}\n${configuration}\n`);
  const tofu = (args, env) => user.run(tool('tofu'), [...args, '-no-color'], { env: { TF_CLI_CONFIG_FILE, ...env } });
  await ok(tofu(['init']));
  return tofu;
}

describe('OpenTofu', () => {
  it('lets go of its objects as our advice says, and then cannot destroy them', async () => {
    const user = await scenario();
    const tofu = await workspace(
      user,
      'kubernetes',
      `provider "kubernetes" { config_path = "${user.env.KUBECONFIG}" }`,
    );
    const objects = [configMap('typed'), configMap('manifest', { namespace: user.namespace })];
    user.write(
      'main.tf',
      `resource "kubernetes_config_map_v1" "typed" {
        metadata {
          name      = "typed"
          namespace = "${user.namespace}"
        }
        data = { key = "value" }
      }
      resource "kubernetes_manifest" "manifest" { manifest = ${JSON.stringify(objects[1])} }`,
    );
    await ok(tofu(['apply', '-auto-approve']));
    const uids = await user.uids(objects);

    const install = ['upgrade', '--install', 'web', user.chart(objects)];
    const refused = await exits(3, user.report(['web', install.at(-1)]));
    expect(refused.report.summary.conflict).to.equal(2);
    expect(refused.stderr).to.include('--from terraform').and.include('`removed` block');
    expect((await ok(user.adopt([...install, '--from', 'terraform']))).output).to.include("removes Helm's marks");
    expect((await exits(2, tofu(['plan', '-detailed-exitcode']))).stdout).to.match(/- "meta.helm.sh\/release-name"/);

    const removed = (address) => `removed {\n from = ${address}\n lifecycle { destroy = false }\n}\n`;
    user.write('main.tf', removed('kubernetes_config_map_v1.typed') + removed('kubernetes_manifest.manifest'));
    await ok(tofu(['apply', '-auto-approve']));
    await ok(tofu(['destroy', '-auto-approve']));
    expect(await user.uids(objects)).to.eql(uids);
    await ok(user.adopt(['verify', 'web']));
  });

  it('deploys after the bare command with upgrade_install, and a failed atomic apply then deletes nothing', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    const tofu = await workspace(
      user,
      'helm',
      `provider "helm" { kubernetes = { config_path = "${user.env.KUBECONFIG}" } }`,
    );
    const apply = (objects, upgrades) => {
      const settings = [
        `chart = "${user.chart(objects)}"`,
        `namespace = "${user.namespace}"`,
        `upgrade_install = ${upgrades}`,
        'version = "1.0.0"',
      ];
      user.write('main.tf', `resource "helm_release" "web" {\nname = "web"\natomic = true\n${settings.join('\n')}\n}`);
      return tofu(['apply', '-auto-approve']);
    };
    const changed = configMap('a', {}, { key: 'new' });
    const uids = await user.uids(changed);
    await ok(user.adopt(['web', user.chart(changed)]));
    expect((await exits(1, apply(changed, false))).stderr).to.match(/still\s+in\s+use/);
    await exits(1, apply([changed, failing], true));
    expect([await user.uids(changed), (await user.get('configmap/a')).data.key]).to.eql([uids, 'value']);
    await ok(apply(changed, true));
    expect((await user.get('configmap/a')).data.key).to.equal('new');
  });

  it('must name the cluster to the post-renderer, which writes in an apply and not in a plan', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    const tofu = await workspace(
      user,
      'helm',
      `variable "manifest" { default = false }
      provider "helm" {
        kubernetes  = { config_path = "${user.env.KUBECONFIG}" }
        experiments = { manifest = var.manifest }
      }`,
    );
    const chart = user.chart(configMap('a'));
    const release = (...more) => {
      const args = ['--release=web', `--namespace=${user.namespace}`, '--write', ...more];
      user.write(
        'main.tf',
        `resource "helm_release" "web" {
          name           = "web"
          namespace      = "${user.namespace}"
          chart          = "${chart}"
          take_ownership = var.manifest
          postrender     = { binary_path = "kubectl-adopt", args = ${JSON.stringify(args)} }
        }`,
      );
    };
    const audit = user.audit();

    release();
    expect((await exits(1, tofu(['apply', '-auto-approve']))).stderr).to.match(/--context/);
    expect(audit.requests()).to.eql([]);

    // KUBECONFIG leads elsewhere, and the provider does not read it.
    const [port] = await freePorts(1);
    const elsewhere = { KUBECONFIG: user.kubeconfig({ cluster: { server: `https://127.0.0.1:${port}` } }) };
    release(`--kubeconfig=${user.env.KUBECONFIG}`);
    await ok(tofu(['plan', '-var=manifest=true'], elsewhere));
    expect(audit.requests()).not.to.eql([]);
    expect(audit.writes()).to.eql([]);

    const uids = await user.uids(configMap('a'));
    await ok(tofu(['apply', '-auto-approve'], elsewhere));
    expect((await user.get('configmap/a')).metadata.annotations).to.include({ [OWNER]: 'web', [KEEP]: 'keep' });
    await ok(tofu(['destroy', '-auto-approve'], elsewhere));
    expect(await user.uids(configMap('a'))).to.eql(uids);
  });
});
