import type { CommandName } from '../cli/route.js';
import Apply from './apply.js';
import Capture from './capture.js';
import Diff from './diff.js';
import Install from './install.js';
import PostRender from './post-render.js';
import Rbac from './rbac.js';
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
  rbac: Rbac,
  setup: Setup,
  'post-render': PostRender,
} satisfies Record<CommandName, unknown>;
