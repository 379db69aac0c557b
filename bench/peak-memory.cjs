// Preloaded into Node processes: each appends its peak resident size, in kilobytes, as it ends.
const { appendFileSync, readFileSync } = require('node:fs');

process.on('exit', () => {
  // On Linux maxRSS survives exec, so it would be at least the size of the benchmark that started this process.
  const peak =
    process.platform === 'linux'
      ? /^VmHWM:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'utf8'))[1]
      : process.resourceUsage().maxRSS;
  appendFileSync(process.env.BENCH_PEAK_FILE, `${peak}\n`);
});
