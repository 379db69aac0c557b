import { createHmac } from 'node:crypto';
import { RECORD, RELEASE_NAME, RELEASE_NAMESPACE } from '../../../objects/marks.js';
import { revealingTexts } from '../../../objects/secrets/values.js';
import { asMap, dig, isMap, type JsonMap, mapValues, toJson, tryParseJson } from '../../../util/json.js';

const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;

/** What says who owns a Secret. A release may well be named as its database user is. */
const OWNER_MARKS = [RELEASE_NAME, RELEASE_NAMESPACE, RECORD, 'argocd.argoproj.io/tracking-id'];
/** Rancher's copy of what it applied is gzipped. */
const PACKED_COPY = 'objectset.rio.cattle.io/applied';

/** Replaces secret values so that equal ones stay equal. Without the `key`, a stand-in says nothing of its value. */
export class StandIns {
  /** Each real value by its stand-in, both in base64. */
  private readonly real = new Map<string, string>();

  constructor(private readonly key: Buffer) {}

  secret(secret: JsonMap): JsonMap {
    const masked = { ...secret };
    if (isMap(secret.data)) masked.data = mapValues(secret.data, (value) => this.base64(value));
    if (isMap(secret.stringData))
      masked.stringData = mapValues(secret.stringData, (value) =>
        typeof value === 'string' ? this.text(value) : value,
      );
    const annotations = dig(secret, 'metadata', 'annotations');
    if (!isMap(annotations)) return masked;
    const values = revealingTexts(secret);
    const mask = (value: unknown, key: string) => this.annotation(key, value, values);
    return { ...masked, metadata: { ...asMap(secret.metadata), annotations: mapValues(annotations, mask) } };
  }

  /** The Secret with the real values of its data back in place. */
  reveal(secret: JsonMap): JsonMap {
    return { ...secret, data: mapValues(asMap(secret.data), (value) => this.real.get(String(value)) ?? value) };
  }

  /** Any of a release's values may be a secret, so every string and number is replaced. */
  values(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => this.values(item));
    if (isMap(value)) return mapValues(value, (item) => this.values(item));
    return typeof value === 'string' || typeof value === 'number' ? this.text(String(value)) : value;
  }

  private text(value: string): string {
    return this.standIn(Buffer.from(value)).toString();
  }

  /** What the server would reject stays as it is, so that the scratch server rejects it too. */
  private base64(value: unknown): unknown {
    if (typeof value !== 'string' || !isBase64(value)) return value;
    return this.standIn(Buffer.from(value, 'base64')).toString('base64');
  }

  private standIn(value: Buffer): Buffer {
    if (value.length === 0) return value;
    const name = `stand-in-${createHmac('sha256', this.key).update(value).digest('hex').slice(0, 24)}`;
    // The server insists that registry credentials are a JSON object.
    const standIn = Buffer.from(isMap(tryParseJson(value.toString())) ? `{"${name}":{}}` : name);
    this.real.set(standIn.toString('base64'), value.toString('base64'));
    return standIn;
  }

  /** Tools keep whole copies of a Secret in its annotations, and those may hold older values too. */
  private annotation(key: string, value: unknown, values: string[]): unknown {
    if (typeof value !== 'string' || OWNER_MARKS.includes(key)) return value;
    const copy = tryParseJson(value);
    if (isMap(copy) && (isMap(copy.data) || isMap(copy.stringData))) return toJson(this.secret(copy));
    return key === PACKED_COPY || values.some((secret) => value.includes(secret)) ? this.text(value) : value;
  }
}

/** In slices, since the expression needs stack for each group of a long value. */
function isBase64(value: string): boolean {
  return (value.replace(/[\r\n]/g, '').match(/.{1,4096}/gs) ?? []).every((slice) => BASE64.test(slice));
}
