/** The schemas of a chart's CRDs can be most of its text. No value changes them, and each render would pay for them. */

const SCHEMA = /^( +)openAPIV3Schema:\r?\n(?:(?:\1 .*| *)\r?\n)+/gm;
/** Text with one of these cannot be cut without changing the rest of the template. */
const CONTROL = /\{\{-?\s*(?:if|else|end|range|with|define|block|\/\*|\$\w+\s*:?=)/;

export function withoutCrdSchemas(template: string): string {
  return template.includes('kind: CustomResourceDefinition')
    ? template.replace(SCHEMA, (block, indent) => (CONTROL.test(block) ? block : `${indent}openAPIV3Schema: {}\n`))
    : template;
}
