import { encodeRecord } from '../../../helm/releases/codec.js';
import { fieldOf, withFields } from '../../../helm/releases/json-text.js';
import { Revision } from '../../../helm/releases/revision.js';
import type { LiveObject, StringMap } from '../../../objects/kubernetes.js';
import { type Rendered, readObjects } from '../../../objects/manifests/objects.js';
import { asMap, dig, mapValues, toJson, without } from '../../../util/json.js';
import { type Limits, playableDocuments } from './playable.js';

/** A revision's record, for the scratch cluster. Helm rolls back and uninstalls by the manifest and the hooks alone. */
export function playableRecord(revision: Revision, limits: Limits): LiveObject {
  const { body, record } = revision;
  const stream = (objects: Rendered[]) =>
    playableDocuments(objects, limits)
      .map((text) => `---\n${text.replace(/^\n/, '')}${text.endsWith('\n') ? '' : '\n'}`)
      .join('');
  // A secret may also be in the notes, in the error of a failed run, and anywhere in the chart.
  const masked = limits.standIns && {
    config: limits.standIns.values(body.config ?? {}),
    chart: { metadata: dig(body, 'chart', 'metadata') },
    info: without(asMap(body.info), ['notes', 'description']),
  };
  return encodeRecord(masked ? withBodyFields(revision, mapValues(masked, toJson)) : revision, {
    manifest: stream(revision.objects),
    hook: (text) => stream(readObjects({ file: `a hook in ${record.name}`, text }, { trusted: true })),
  }) as LiveObject;
}

/**
 * The record that a second render starts from: the revision that the scratch cluster has reached, with the real values
 * and chart of the source's `earlier` one, which `--reuse-values` and an upgrade without values go back to.
 */
export function recordToRenderFrom(reached: Revision, earlier: Revision | undefined): LiveObject {
  const real = ['config', 'chart'].flatMap((key) => {
    const text = earlier && fieldOf(earlier.json.toString(), key);
    return text ? [[key, text]] : [];
  });
  // Helm would look up the manifest's kinds, and the source cluster may lack them.
  return encodeRecord(withBodyFields(reached, Object.fromEntries(real)), { manifest: '' }) as LiveObject;
}

/** `fields` are JSON texts. A body may be stored unpacked, and `encodeRecord` packs it. */
function withBodyFields({ release, record, json }: Revision, fields: StringMap): Revision {
  const body = Buffer.from(withFields(json.toString(), fields)).toString('base64');
  const data = { release: record.kind === 'Secret' ? btoa(body) : body };
  return new Revision(release, { ...record, live: { ...record.live, data } });
}
