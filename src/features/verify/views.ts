import { type Views, warningLines } from '../../report/text.js';
import { verifyMarkdown, verifyPage } from './review.js';
import type { VerifyReport } from './schema.js';
import { verifyView } from './text.js';

export const VERIFY_VIEWS: Views<VerifyReport> = {
  text: verifyView,
  markdown: verifyMarkdown,
  html: verifyPage,
  warnings: ({ objects }) => warningLines(objects, ({ code }) => code !== 'unguarded'),
};
