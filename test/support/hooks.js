import { cleanUp } from './scenario.js';

// Exit handlers stop the servers, and a signal alone would skip them.
for (const signal of ['SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));

export const mochaHooks = { afterEach: cleanUp };
