import { expect } from 'chai';
import { ok } from './exec.js';
import { configMap } from './objects.js';

/** Far more than a pipe holds: output that is cut short would make Helm drop the last objects without a word. */
export async function deploysLargeRender(user) {
  const comment = `# ${'x'.repeat(100)}\n`.repeat(5000);
  const objects = Array.from({ length: 6 }, (_, index) => configMap(`large-${index}`, {}, { comment }));
  const chart = user.chart(objects);
  await user.apply(configMap('large-0'));
  await ok(user.adopt(['install', 'web', chart]));
  await ok(user.helmWithRenderer(['upgrade', 'web', chart]));
  expect((await user.live(objects)).map(({ data }) => data.comment.length)).to.eql(objects.map(() => comment.length));
}
