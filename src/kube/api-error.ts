import { Failure } from '../util/errors.js';
import { asList, asText, dig } from '../util/json.js';
import { truncate } from '../util/text.js';

export interface Cause {
  reason: string;
  message: string;
  field: string;
}

/** The server's own answer. A proxy's error page has none. */
export interface Status {
  reason: string;
  message: string;
  /** The object that the answer is about. */
  name: string | undefined;
  causes: Cause[];
}

export function parseStatus(body: unknown, hide = (message: string) => message): Status | undefined {
  if (dig(body, 'kind') !== 'Status') return undefined;
  const text = (value: unknown, ...path: string[]) => asText(dig(value, ...path)) ?? '';
  return {
    reason: text(body, 'reason'),
    message: hide(text(body, 'message')),
    name: asText(dig(body, 'details', 'name')),
    causes: asList(dig(body, 'details', 'causes')).map((cause) => ({
      reason: text(cause, 'reason'),
      message: hide(text(cause, 'message')),
      field: text(cause, 'field'),
    })),
  };
}

const REMEDIES: Record<number, string> = {
  401: 'The credentials are wrong or have expired: log in again, and check with `kubectl auth whoami`.',
  403: 'Ask for that permission. `kubectl adopt rbac` prints the roles that adoption needs.',
  429: 'The server is shedding load: lower --concurrency, or try again later.',
};

export class ApiError extends Failure {
  /** The server's words, fit to show: see `describeStatus`. */
  readonly detail: string;

  constructor(
    doing: string,
    readonly code: number,
    readonly status: Status | undefined,
    sensitive: boolean,
  ) {
    const detail = status ? describeStatus(status, sensitive) : 'the reply is not from a Kubernetes API server';
    super(
      `cannot ${doing}: HTTP ${code}, ${detail}`,
      REMEDIES[code] ?? 'Check the API server and any proxy before it, then run this again.',
    );
    this.detail = detail;
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/** For `catch`, where a read that these credentials may not make only costs a check. */
export function unlessForbidden(error: unknown): undefined {
  if (!hasCode(error, 403)) throw error;
}

/** The server says that this very object does not exist. Any other 404 may be a proxy's, or be about the path. */
export function isNotFound(error: unknown): boolean {
  return (
    hasCode(error, 404) &&
    error.status?.reason === 'NotFound' &&
    !/could not find the requested resource/.test(error.status.message)
  );
}

/** Phrases that say why a write was refused, and cannot hold a value. */
const SAFE_PHRASES =
  /field is immutable|(?:\.[\w.-]+: )(?:field not declared in schema|expected (?:string|map|boolean))|(?:failed calling|admission) webhook "[\w.-]+"|ValidatingAdmissionPolicy '[\w.-]+'|User "[^"]*" cannot \w+ resource "\w+"|illegal base64 data|exceeded quota: [\w.-]+/g;

/** Servers and webhooks quote what was sent, so of a write to a Secret only field names and fixed phrases are shown. */
export function describeStatus(status: Status, sensitive: boolean): string {
  const say = (message: string, fallback: string) =>
    sensitive
      ? (message.match(SAFE_PHRASES)?.join(', ') ?? `${fallback || 'refused'} (details withheld for a Secret)`)
      : truncate(withoutDump(message), 400);
  const fields = status.causes.filter(({ field }) => field);
  if (fields.length === 0) return say(status.message, status.reason) || status.reason;
  return fields.map(({ field, message, reason }) => `${field}: ${say(message, reason)}`).join('; ');
}

/** Validation errors print the whole rejected value before they say what is wrong with it. */
function withoutDump(message: string): string {
  return message.replace(/Invalid value: (?:"?\{|[\w.*&[\]]+\{).*\}"?: /s, '');
}

export function exceedsQuota(error: unknown): boolean {
  return hasCode(error, 403) && /exceeded quota/.test(error.status?.message ?? '');
}
