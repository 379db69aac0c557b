export const Exit = { done: 0, failure: 1, usage: 2, refused: 3, different: 4 } as const;
export type ExitCode = (typeof Exit)[keyof typeof Exit];

/**
 * A failure we can explain: the message names the cause, the remedy says what to do next. In both, a terminal shows an
 * indented line verbatim, so that is where a command goes.
 */
export class Failure extends Error {
  override readonly name: string = 'Failure';
  /** The exit code of the command that fails like this. */
  readonly exit: ExitCode = Exit.failure;
  readonly label: string = 'Error';
  readonly remedy: string | undefined;

  constructor(message: string, remedy?: string, cause?: unknown) {
    super(message, { cause });
    this.remedy = remedy;
  }
}

export class UsageError extends Failure {
  override readonly name: string = 'UsageError';
  override readonly exit = Exit.usage;
}

export class Refusal extends Failure {
  override readonly name: string = 'Refusal';
  override readonly exit = Exit.refused;
  override readonly label = 'Refused';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  return new Failure(
    `unexpected failure: ${messageOf(error)}`,
    'This is a bug in kubectl-adopt. Run it again with --debug, and report that output.',
    error,
  );
}

export function explain(failure: Failure): string {
  return `${failure.label}: ${failure.message}${failure.remedy ? `\n\n${failure.remedy}` : ''}`;
}
