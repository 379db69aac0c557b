import { Flags } from '@oclif/core';
import { AdoptCommand } from '../cli/base.js';
import { openCluster } from '../cli/connection.js';
import { list, releaseArgs, sourceFlags } from '../cli/flags.js';
import { asJson } from '../cli/output/documents.js';
import { terminal } from '../cli/output/terminal.js';
import { rbacNotes } from '../cli/prose/rbac.js';
import { scopeNotes } from '../cli/prose/rbac-scope.js';
import { targetRelease } from '../engine/cluster.js';
import { Exit } from '../model/errors.js';
import { rbac } from '../operations/rbac.js';
import { parseServiceAccount } from '../plan/rbac.js';

export default class Rbac extends AdoptCommand {
  static override summary = 'Print the least-privilege roles and bindings that adopting this render needs';
  static override usage = 'rbac RELEASE [CHART] --service-account NS:NAME [FLAGS]';
  static override examples = [
    '<%= config.bin %> rbac web ./chart -n shop --service-account ops:adopter | kubectl apply -f -',
    '<%= config.bin %> rbac web -n shop --service-account ops:adopter --rename-to shop',
  ];
  static override args = releaseArgs;
  static override flags = {
    'service-account': Flags.string({ required: true, helpValue: 'NS:NAME', summary: 'Service account to bind' }),
    'move-from': Flags.string({
      ...list,
      helpValue: '[NS/]NAME',
      summary: 'Also cover --move-from this release; repeatable',
    }),
    'rename-to': Flags.string({ helpValue: '[NS/]NAME', summary: 'Also cover renaming RELEASE to this' }),
    disown: Flags.boolean({ summary: 'Also cover disown' }),
    lock: Flags.boolean({ summary: 'Also cover lock, and lock --remove' }),
    ...sourceFlags,
  };

  async run() {
    const parsed = await this.read(Rbac);
    const account = parseServiceAccount(parsed.flags['service-account']);
    const target = targetRelease(await openCluster(parsed.flags), parsed.args.release);
    const { 'move-from': moveFrom, 'rename-to': renameTo, disown, lock } = parsed.flags;
    const scope = { moveFrom, renameTo, disown, lock };
    const { objects, escalating } = await rbac(target, await this.loadSource(target, parsed), account, scope);
    const notes = [...rbacNotes(target.release, escalating), ...scopeNotes(scope)];
    if (parsed.flags.output === 'json') {
      terminal.err(notes.join('\n'));
      terminal.out(asJson({ apiVersion: 'v1', kind: 'List', items: objects }));
    } else terminal.out((await import('../cli/output/yaml.js')).asManifests(objects, notes));
    return Exit.done;
  }
}
