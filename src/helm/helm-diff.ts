/** helm-diff, which `helmfile diff` and `helmfile apply` run. */

/**
 * The first gets a render past Helm's ownership check, for the diff alone, and the second gives it `lookup`. helm-diff then
 * prints live objects whole, so the others keep their passwords and kubectl's copy of a Secret out of the log.
 */
export const DIFF_ARGS = ['--take-ownership', '--dry-run=server', '--suppress-secrets', '--context=0'];

/** helm-diff hides only Secrets. With this it leaves out the lines that match, and still names the object that changes. */
export const hidingLines = (pattern: string) => `--suppress-output-line-regex=${pattern}`;
