import { HELMS } from '../test/support/scenario.js';

const faster = (ours, theirs, wanted) => (results) => {
  const ratio = results[theirs].seconds / results[ours].seconds;
  return [`${ratio.toFixed(2)}× faster`, ratio >= wanted];
};
const within = (ours, theirs, allowed) => (results) => {
  const ratio = results[ours].seconds / results[theirs].seconds;
  return [`${ratio.toFixed(2)}×`, allowed && ratio <= allowed];
};

function deployRows(helm) {
  const row = (ours, theirs, target, allowed) => [
    ours + helm,
    { needs: [ours + helm, theirs + helm], targets: { [target]: within(ours + helm, theirs + helm, allowed) } },
  ];
  return [
    row('upgrade', 'plain', 'within 1.2× of plain Helm', 1.2),
    row('renderer', 'plain', 'within 1.2× of plain Helm', 1.2),
    ...['first', 'stored'].map((ours) => row(ours, 'take', 'within 1.6× of `--take-ownership`', 1.6)),
    row('far-upgrade', 'far-plain', 'within 1.05× of plain Helm', 1.05),
    ...['far-first', 'far-stored'].map((ours) => row(ours, 'far-take', 'within 1.15× of `--take-ownership`', 1.15)),
  ];
}

/** Each row of the table: the contenders that it needs, ours first, and its targets. */
export const ROWS = {
  ...Object.fromEntries(HELMS.flatMap(deployRows)),
  adopt: {
    needs: ['adopt', 'batched', 'loop', 'helm'],
    targets: { 'at least 2× faster than (b)': faster('adopt', 'batched', 2) },
  },
  'no-preflight': {
    needs: ['no-preflight', 'floor'],
    targets: { 'within 1.4× of (d)': within('no-preflight', 'floor', 1.4) },
  },
  owned: {
    needs: ['owned', 'get'],
    targets: {
      'at least 3× faster than `kubectl get -f`': faster('owned', 'get', 3),
      'at most 10 requests': ({ owned }) => [owned.requests, owned.requests <= 10],
    },
  },
  'post-render': {
    needs: ['post-render', 'render-floor', 'node'],
    targets: { 'within 6× of `node -e 0`': within('post-render', 'node', 6) },
  },
  many: {
    needs: ['many', 'adopt'],
    targets: {
      'at most 11× the time of a tenth as many': within('many', 'adopt', 11),
      'under 300 MB': ({ many }) => [`${Math.round(many.megabytes)} MB`, many.megabytes < 300],
    },
  },
  crowded: {
    needs: ['crowded', 'empty'],
    targets: {
      'as fast as in an empty one (within 1.1×)': within('crowded', 'empty', 1.1),
      'no more requests': ({ crowded, empty }) => [
        `${crowded.requests} and ${empty.requests}`,
        crowded.requests <= empty.requests,
      ],
    },
  },
};
