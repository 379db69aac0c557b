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
import Repair from './repair.js';
import Rollback from './rollback.js';
import Scan from './scan.js';
import Setup from './setup.js';
import Undo from './undo.js';
import Unguard from './unguard.js';
import Upgrade from './upgrade.js';
import Values from './values.js';
import Verify from './verify.js';

/** In the order of the user's path, which `--help` follows. */
export const COMMANDS = {
  scan: Scan,
  export: Export,
  values: Values,
  diff: Diff,
  rehearse: Rehearse,
  capture: Capture,
  upgrade: Upgrade,
  install: Install,
  apply: Apply,
  'post-render': PostRender,
  verify: Verify,
  lock: Lock,
  rollback: Rollback,
  repair: Repair,
  rename: Rename,
  disown: Disown,
  undo: Undo,
  unguard: Unguard,
  setup: Setup,
  rbac: Rbac,
};
