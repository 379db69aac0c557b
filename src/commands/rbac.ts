import { Flags } from '@oclif/core';
import { AdoptCommand } from '../cli/base.js';
import { openCluster } from '../cli/connection.js';
import { list, releaseArgs, sourceFlags } from '../cli/flags.js';
import { terminal } from '../cli/terminal.js';
import { targetRelease } from '../cluster/cluster.js';
import { parseServiceAccount } from '../features/rbac/plan.js';
import { rbac } from '../features/rbac/run.js';
import { rbacNotes, scopeNotes } from '../features/rbac/text.js';
import { Exit } from '../model/errors.js';
import { asJson } from '../report/documents.js';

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
    } else terminal.out((await import('../report/yaml.js')).asManifests(objects, notes));
    return Exit.done;
  }
}
