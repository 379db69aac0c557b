import type { CommandName } from '../cli/route.js';
import Apply from './apply.js';
import Capture from './capture.js';
import Diff from './diff.js';
import Disown from './disown.js';
import Export from './export.js';
import Install from './install.js';
import Lock from './lock.js';
import PostRender from './post-render.js';
import Rbac from './rbac.js';
import Rehearse from './rehearse.js';
import Rename from './rename.js';
import Scan from './scan.js';
import Setup from './setup.js';
import Undo from './undo.js';
import Unguard from './unguard.js';
import Upgrade from './upgrade.js';
import Verify from './verify.js';

export const COMMANDS = {
  apply: Apply,
  install: Install,
  upgrade: Upgrade,
  diff: Diff,
  capture: Capture,
  verify: Verify,
  undo: Undo,
  unguard: Unguard,
  scan: Scan,
  export: Export,
  rehearse: Rehearse,
  rename: Rename,
  disown: Disown,
  lock: Lock,
  rbac: Rbac,
  setup: Setup,
  'post-render': PostRender,
} satisfies Record<CommandName, unknown>;
