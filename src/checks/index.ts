import { cascade } from './cascade.js';
import { containerMerge } from './container-merge.js';
import { contested } from './contested.js';
import { crdOverwrite } from './crd-overwrite.js';
import { deletion } from './delete.js';
import { helmFails } from './helm-fails.js';
import { leftBehind } from './left-behind.js';
import { losesAdopted } from './loses-adopted.js';
import { restart } from './restart.js';
import { secretOverwrite } from './secret-overwrite.js';
import { selectorMerge } from './selector-merge.js';
import { twin } from './twin.js';
import { unguarded } from './unguarded.js';

/** An object's findings are reported in this order. */
export const CHECKS = [
  helmFails,
  secretOverwrite,
  selectorMerge,
  containerMerge,
  crdOverwrite,
  losesAdopted,
  cascade,
  deletion,
  restart,
  twin,
  leftBehind,
  contested,
  unguarded,
] as const;

export type FindingCode = (typeof CHECKS)[number]['code'];
export const FINDING_CODES: FindingCode[] = CHECKS.map(({ code }) => code);
