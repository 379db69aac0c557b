// The least that any client must do to adopt: one metadata list, then one patch for each object.
import { agent, CONFIG_MAPS, list, request, settings } from './bare-client.js';

const queue = (await list(CONFIG_MAPS)).values();
const patch = JSON.stringify({ metadata: settings.marks });
await Promise.all(
  Array.from({ length: settings.concurrency }, async () => {
    for (const { metadata } of queue)
      await request('PATCH', `${CONFIG_MAPS}/${metadata.name}`, 'PartialObjectMetadata', patch);
  }),
);
agent.destroy();
