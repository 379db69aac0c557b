/** The way by which a run comes to adopt. `bare` is the command that plain Helm follows, and `preview` is `diff`. */
export type Route = 'bare' | 'post-renderer' | 'deploy' | 'rollback' | 'preview';

const ABLE = {
  /** It writes what it plans, unless it is a dry run. */
  write: ['bare', 'post-renderer', 'deploy', 'rollback'],
  /** It has Helm's whole render, so it knows what the upgrade drops, and the guard reaches the manifest. */
  'see-release': ['post-renderer', 'deploy', 'rollback', 'preview'],
  /** Helm applies the manifests as we hand them back. */
  'edit-render': ['post-renderer', 'deploy', 'preview'],
  /** It comes before Helm reads the history, so Helm starts from the revision "as found". */
  'revise-history': ['bare', 'deploy', 'preview'],
  /** It runs Helm, and so can act after Helm. */
  'run-helm': ['deploy', 'rollback'],
  /** It plans what is done while and after Helm runs, or shows what a deploy would. */
  'follow-helm': ['deploy', 'rollback', 'preview'],
} satisfies Record<string, Route[]>;

export function can(route: Route, ability: keyof typeof ABLE): boolean {
  return (ABLE[ability] as Route[]).includes(route);
}
