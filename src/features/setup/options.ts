import * as v from 'valibot';
import { switchOption } from '../../task/schema.js';

export const setupOptions = v.strictObject({ remove: switchOption({ summary: 'Remove it again' }) });
