import * as v from 'valibot';
import { parseLabelSelector } from '../../objects/label-selector.js';
import { SCAN_CODES, SCAN_STATES } from '../../ownership/survey/states.js';
import { releaseName } from '../../task/options.js';
import { listOption, parsedBy, switchOption, textOption } from '../../task/schema.js';
import { unique } from '../../util/collections.js';

export const scanOptions = v.strictObject({
  allNamespaces: switchOption({ char: 'A', summary: 'Scan the whole cluster, with its cluster-scoped objects' }),
  selector: textOption({ char: 'l', summary: 'Only the objects with these labels' }, parsedBy(parseLabelSelector)),
  release: textOption({ helpValue: '[NS/]NAME', summary: 'Only this release, object by object' }, releaseName),
  apps: switchOption({ summary: 'Group the objects into apps, by what refers to what' }),
  all: switchOption({ summary: 'Also show what Kubernetes, a controller or Helm itself made' }),
  failOn: listOption({
    choices: unique([...SCAN_STATES, ...SCAN_CODES, 'unreadable']),
    commas: true,
    helpValue: 'STATE',
    summary: 'Exit 4 when this is found; repeatable',
  }),
});
