// The least that any post-renderer must do: pass the render on unread, after one fresh metadata list of each kind.
import { readFileSync } from 'node:fs';
import { agent, CONFIG_MAPS, list } from './bare-client.js';

const render = readFileSync(0);
const lists = await Promise.all([list(CONFIG_MAPS), list('/apis/apiextensions.k8s.io/v1/customresourcedefinitions')]);
agent.destroy();
process.stdout.write(render);
console.error(`listed=${lists.flat().length}`);
