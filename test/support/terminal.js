/** Runs a shell line on a pseudo-terminal. `input` is what the user types. */
export function inTerminal(user, line, env, input, columns = 120) {
  const command = `stty cols ${columns} rows 40; ${line}`;
  const args =
    process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qec', command, '/dev/null'];
  return user.run('script', args, { env: { TERM: 'xterm', SHELL: '/bin/sh', ...env }, input });
}
