export const SCAN_STATES = ['helm', 'managed', 'unmanaged', 'orphaned', 'contested', 'missing', 'generated'] as const;
export type ScanState = (typeof SCAN_STATES)[number];

/** The codes of scan's findings. The last two are about a release. */
export const SCAN_CODES = [
  'contested',
  'orphaned',
  'missing',
  'unguarded',
  'unfinished',
  'unmarked',
  'unverified',
  'terminating',
  'stuck',
  'failed',
] as const;
