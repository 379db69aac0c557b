import { asList, type JsonMap } from '../util/json.js';
import { asDocument, type Format } from './documents.js';

const BATCH = 1000;
/** The lines around the items of `objects`. Neither format has a line break inside a string, so none can pose as these. */
const FRAMES = {
  json: { open: '  "objects": [', close: '  ],', comma: ',', items: (lines: string[]) => lines.slice(2, -2) },
  yaml: { open: 'objects:', close: '', comma: '', items: (lines: string[]) => lines.slice(1) },
};

/**
 * The text of `asDocument`, some whole lines at a time. Made at once, that of 100,000 objects would double the memory of
 * the run. `objects` must not be the report's last field.
 */
export async function* documentInBatches(report: JsonMap, format: Format): AsyncGenerator<string> {
  const objects = asList(report.objects);
  const { open, close, comma, items } = FRAMES[format];
  const frame = (await asDocument({ ...report, objects: [] }, format)).split('\n');
  const at = objects.length > 0 ? frame.findIndex((line) => line.startsWith(open)) : undefined;
  if (at === undefined) return yield frame.join('\n');
  yield [...frame.slice(0, at), open].join('\n');
  for (let start = 0; start < objects.length; start += BATCH) {
    const batch = await asDocument({ objects: objects.slice(start, start + BATCH) }, format);
    yield items(batch.split('\n')).join('\n') + (start + BATCH < objects.length ? comma : '');
  }
  yield [close, ...frame.slice(at + 1)].filter(Boolean).join('\n');
}
