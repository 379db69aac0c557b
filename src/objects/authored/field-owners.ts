import { asMap, dig, isEmpty, isMap, type JsonMap, tryParseJson } from '../../util/json.js';
import type { FieldsEntry } from '../kubernetes.js';

/** Who set one field of an object, according to `managedFields`. */
export class FieldOwners {
  private constructor(private readonly entries: { manager: string; fields: JsonMap }[]) {}

  static of(entries: FieldsEntry[] = []): FieldOwners {
    return new FieldOwners(entries.map(({ manager = '', fieldsV1 = {} }) => ({ manager, fields: fieldsV1 })));
  }

  get managers(): string[] {
    return this.entries.map(({ manager }) => manager);
  }

  /** Those who hold the value as one piece, as for an atomic list, or who made a map and hold nothing in it. */
  get managersOfWhole(): string[] {
    return this.entries.filter(({ fields }) => isEmpty(fields)).map(({ manager }) => manager);
  }

  field(name: string): FieldOwners {
    return this.descend((fields) => dig(fields, `f:${name}`));
  }

  item(item: unknown): FieldOwners {
    const names = (key: string) => {
      const id = tryParseJson(key.slice(2));
      if (key.startsWith('v:')) return id === item;
      return key.startsWith('k:') && Object.entries(asMap(id)).every(([field, value]) => dig(item, field) === value);
    };
    return this.descend((fields) => Object.entries(fields).find(([key]) => names(key))?.[1]);
  }

  private descend(step: (fields: JsonMap) => unknown): FieldOwners {
    return new FieldOwners(
      this.entries.flatMap(({ manager, fields }) => {
        const inner = step(fields);
        return isMap(inner) ? [{ manager, fields: inner }] : [];
      }),
    );
  }
}
