/** How this run's remedies are spelled, so that they work when pasted. */
export interface Wording {
  /** A command of `kubectl` or `helm`, aimed at this run's cluster. */
  command(tool: 'kubectl' | 'helm', ...words: string[]): string;
  /** One of our own commands, aimed likewise. */
  ours(...words: string[]): string;
  /** One of our flags, as it is added to this run's command line. */
  flag(name: string, value?: string, inHelm?: boolean): string;
  /** This run's own command with more flags. With `deploys`, as a deploy of ours. Undefined where it cannot be pasted. */
  again?: ((flags: { name: string; value: string | undefined }[], deploys: boolean) => string | undefined) | undefined;
  /** This command takes --recreate. */
  deploys: boolean;
  /** The flags that a remedy may name, and that this command does not take. */
  lacks?: string[];
}
