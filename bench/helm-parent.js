// Stands in for Helm: started under that name with Helm's arguments, it pipes a render through the post-renderer.
// It prints the seconds that the post-renderer alone took.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

const input = readFileSync(process.env.BENCH_RENDER);
const env = { ...process.env, NODE_OPTIONS: process.env.BENCH_NODE_OPTIONS ?? '' };
const [command, ...args] = JSON.parse(process.env.BENCH_RENDERER);
const start = performance.now();
const { status, stdout, stderr } = spawnSync(command, args, { input, env, maxBuffer: 2 * input.length });
const seconds = (performance.now() - start) / 1000;
if (status !== 0 || !stdout.equals(input)) throw new Error(`the render did not pass through:\n${stderr}`);
process.stderr.write(stderr);
console.log(seconds);
