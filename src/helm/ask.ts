/** What only Helm can tell of itself. A deploy waits for both answers, so the command line asks while it is still loading. */

export const QUESTIONS = { version: ['version', '--short'], plugins: ['env', 'HELM_PLUGINS'] };

const answers = new WeakMap<NodeJS.ProcessEnv, Map<string, Promise<string>>>();

/** It asks once for each environment, and rejects only when Helm cannot start. */
export function askHelm(env: NodeJS.ProcessEnv, question: keyof typeof QUESTIONS): Promise<string> {
  const known = answers.get(env) ?? new Map<string, Promise<string>>();
  const start = async () => {
    const { runProgram } = await import('../system/process.js');
    return (await runProgram(env.HELM_BIN || 'helm', QUESTIONS[question], { env })).stdout.toString().trim();
  };
  const answer = known.get(question) ?? start();
  answers.set(env, known.set(question, answer));
  return answer;
}
