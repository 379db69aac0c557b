/** Tells a password from other text, by the name that it stands under and by its looks. */

export interface Span {
  /** Where the password starts in the text. */
  start: number;
  value: string;
  /** What the text calls it, such as `password` or `--token`. It is empty when the whole text is the password. */
  label: string;
}

/** Names are compared as lower-case words with dashes. The last word decides, so `PASSWORD_FILE` and `TOKEN_TTL` are none. */
const ending = (words: string) => new RegExp(`(?:${words})(?:-?\\d+|-(?:b64|base|base-?64|hash|txt|value))?$`);
const PASSWORD = ending('passw(?:or)?d|passphrase|(?:^|-|db|require|store|key)pass|(?:^|-)pwd|-pw|masterauth');
const TOKEN = ending(
  'token|(?:api|access|secret|private|licen[sc]e|encryption|signing|master|app|auth|account)-?key|erlang-cookie|' +
    '(?:client|jwt|cookie|session|app|api|shared|signing|hmac|consumer|encryption)-?secret',
);
/** As often the name of a Secret as a password. */
const SECRET = ending('secret');
/** These hold a password only if it looks like one. */
const VAGUE = ending('key|cookie|credentials?|salt|(?:^|-)auth(?:orization)?|(?:passw(?:or)?d|token|secret)-[a-z]+');
const OTHER_MEANING = new RegExp(
  [
    '(?:^|-)(?:no|ask|prompt|use|allow|enable|disable|skip|existing|checksum|inject|public|pub)-',
    '(?:proxy|fastcgi|uwsgi|scgi|grpc|memcached)-pass$',
    '(?:^|-)(?:tls|ssl|ca|certs?|certificate|pull)-(?:secret|key)$',
    '-(?:name|namespace|file|path|dir|ref|id|url|uri|ttl|type|checksum|sha|version|header|overwrite)$',
  ].join('|'),
);

/** Most names and texts are ruled out by these, at a tenth of the cost. */
const NAME_HINT = /pass|pw|token|key|secret|cookie|credential|salt|auth/i;
const TEXT_HINT = new RegExp(
  `${NAME_HINT.source}|@|Bearer |Basic |curl |mysql|mariadb|-cli|sqlcmd|mongo|identified`,
  'i',
);

export const mayHoldPassword = (text: string) => TEXT_HINT.test(text);

const SWITCH =
  /^(?:true|false|yes|no|on|off|null|nil|none|enabled|disabled|required|optional|auto|[01]|[-~]|\*+|""|'')$/i;
const PATH = /^(?:\.{0,2}|~)\/[\w./@-]*$/;
/** The password is filled in later, by Kubernetes, a shell, a template or a store of secrets. */
const REFERENCE =
  /\$[({]|\{\{|^\$[A-Z_]+$|^%(?:[sv]$|[({]|\w+%$)|^<.*>$|^__\w+__$|^(?:env|file|vault|secret|arn|ref\+\w+|https?):|^os\.environ|^VALUE$|^[A-Z_]+(?:PASSWORD|TOKEN|SECRET)$|placeholder$|^\((?:hidden|the live value|password:)/;
const OBJECT_NAME = /^[a-z]+$|^[a-z][a-z\d]{0,19}(?:[-./][a-z\d]{1,20})+$/;
const AMOUNT = /^\d+(?:\.\d+)?(?:ms|[smhd])?$/;

function wordsOf(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1-$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-');
}

/** Whether a key, a variable or a flag of this name may hold a password. */
export function isCredentialName(name: string): boolean {
  if (!NAME_HINT.test(name)) return false;
  const words = wordsOf(name);
  return !OTHER_MEANING.test(words) && [PASSWORD, TOKEN, SECRET, VAGUE].some((kind) => kind.test(words));
}

/** Long, with digits among its letters, and no name or sentence. */
function looksRandom(text: string): boolean {
  const isName = text.split(/[-./_]/).filter((part) => /^[a-z]{3,}$/.test(part) && /[g-z]/.test(part)).length > 1;
  return /^[\w+/=.:$-]{16,}$/.test(text) && /[a-z]\d+[a-z]|\d[a-z]+\d/i.test(text) && (!isName || /\w{20}/.test(text));
}

/** `isField` is for a field of an object's schema, where `secretKey` or `token` mostly says where to find one. */
export function isPassword(name: string, value: string, isField = false): boolean {
  if (value === '' || !isCredentialName(name) || SWITCH.test(value) || REFERENCE.test(value)) return false;
  if (PATH.test(value) || /\s.*\n|\n./.test(value)) return false;
  const words = wordsOf(name);
  if (PASSWORD.test(words)) return true;
  // In a selector or a reference, it names a label or an entry.
  if (isField && name === 'key') return false;
  if (isField || AMOUNT.test(value)) return looksRandom(value);
  if (TOKEN.test(words)) return !(words.endsWith('key') && OBJECT_NAME.test(value) && isCredentialName(value));
  return SECRET.test(words) ? !OBJECT_NAME.test(value) || looksRandom(value) : looksRandom(value);
}

const NAME = String.raw`(?<![\w.$/{-])(?<name>[\w.-]{2,80})`;
/** A quote may be escaped, since text is also quoted inside JSON and in the server's messages. */
const QUOTED = String.raw`(?<quote>\\?["'])(?<value>(?:(?!\k<quote>)(?:[^\\\n]|\\.)){1,4096})\k<quote>`;
const SIGNS = String.raw`[^\s"'\x60\\;&<>(){}[\],=]{0,4096}`;
const BARE = String.raw`(?<value>[^\s"'\x60\\;&|<>(){}[\],=]${SIGNS}(?:=${SIGNS}){0,4})(?=$|[\s"'\\;&,)}\]])`;
/** A value that has the rest of its line to itself may hold any sign, but is no call and starts no block. */
const REST = String.raw`(?<value>(?![\w.]+[([].*[)\]];?$)[^\s"'\x60\\|>{[!&*#=]\S*?)[,;]?[ \t\r]*(?: #.*)?$`;
const LINE = String.raw`^[ \t]*(?:- |export )?`;

/** What leads up to a password, with the forms that the password may have there. */
const LEADS: [lead: string, ...values: string[]][] = [
  [String.raw`(?<![\w.-])name\\?"?: ?\\?"?(?<name>[\w.-]+)\\?"?(?:, ?|\r?\n[ \t]*)\\?"?value\\?"?: ?`, QUOTED, REST],
  [String.raw`(?<![\w.$-])(?<name>[\w.-]{2,80})(?:\\?["'])?\]?[ \t]*(?:=>|[=:])[ \t]*`, QUOTED],
  [String.raw`${LINE}${NAME}(?:[ \t]*=[ \t]*|:[ \t]+)(?!\S*[;&][\w ]+=)`, REST],
  [`${NAME}=`, `(?=${BARE})`],
  [String.raw`(?<![\w-])(?<name>--[\w.-]{2,80})(?: +|\\?", ?(?=\\?")|\r?\n[ \t]*- )(?!\\?"?-)`, QUOTED, BARE],
  [String.raw`${LINE}${NAME}: [>|][-+]?[ \t]*\r?\n[ \t]+`, String.raw`(?<value>\S+)[ \t\r]*$`],
  [`${LINE}(?<name>requirepass|masterauth|password) +`, QUOTED, REST],
  [String.raw`<(?<name>[\w.-]{2,80})>`, String.raw`(?<value>[^<\s]+)</`],
];
const ASSIGNMENTS = LEADS.flatMap(([lead, ...values]) => values.map((value) => new RegExp(lead + value, 'dgm')));

/** The programs that take a password after a short flag. */
const PASSWORD_FLAGS = [
  ['redis-cli', '-a'],
  ['valkey-cli', '-a'],
  ['sqlcmd', '-P'],
  ['mongosh', '-p'],
  ['mongodump', '-p'],
  ['sshpass', '-p'],
];

/** Whether this flag of a command's words takes a password. */
export function isPasswordFlag(flag: string, words: unknown[]): boolean {
  return PASSWORD_FLAGS.some(
    ([program, own]) => own === flag && words.some((word) => String(word).split('/').at(-1) === program),
  );
}

/** These are passwords under any name. */
const SHAPES: [label: string, pattern: RegExp][] = [
  ["the URL's password", /:\/\/[^\s/:@"']{0,256}:(?<value>[^\s/"]{1,512})@(?=[\w$[{(/-])/dg],
  ["the URL's password", /(?<![\w:/.-])[\w.-]{1,80}:(?<value>[^\s/"]{1,512})@(?:tcp|unix)\(/dg],
  // A password may hold a slash, but then does not start as a port does.
  ["the URL's password", /:\/\/[\w.-]{1,80}:(?!\d{1,5}\/)(?<value>[^\s"@?]{1,512})@(?=[\w$[{(-])/dg],
  ["the URL's password", /\bjdbc:oracle:\w+:\w+\/(?<value>[^\s"@]{1,512})@/dg],
  ['the password in SQL', /\b(?:IDENTIFIED(?: WITH \w+)? BY|PASSWORD) +'(?<value>[^'\n]{1,512})'/dg],
  ["the URL's token", /:\/\/(?=[\w-]*\d)(?<value>[\w-]{20,})@/dg],
  ['the bearer token', /\b(?:Bearer|Basic) (?=[\w.+/-]*[\d=])(?<value>[\w.+/-]{8,}=*)/dg],
  ['the password for curl', /\bcurl [^\n|;]{0,200}?(?<= )(?:-u|--user)[ =]?["']?[\w.@-]+:(?<value>[^\s"']+)/dg],
  ['the password for mysql', /\b(?:mysql|mariadb)[a-z-]* [^\n|;]{0,200}?(?<= )-p["']?(?<value>[^\s"';]+)/dg],
  ...PASSWORD_FLAGS.map(([program, flag]): [string, RegExp] => [
    `the password for ${program}`,
    new RegExp(String.raw`\b${program} [^\n|;]{0,200}?(?<= )${flag} ["']?(?<value>[^\s"';]+)`, 'dg'),
  ]),
  ['the private key', /-----BEGIN [A-Z ]*PRIVATE KEY-----\s*(?<value>[^-]{40,}?)\s*-----END/dg],
];

/** The passwords inside a text, such as a URL, a command or a file of settings, in the order in which they stand. */
export function passwordsInText(text: string): Span[] {
  if (!mayHoldPassword(text)) return [];
  const matches = (pattern: RegExp) =>
    [...text.matchAll(pattern)].map(({ groups, indices }) => ({
      start: indices?.groups?.value?.[0] ?? 0,
      value: groups?.value ?? '',
      label: groups?.name ?? '',
    }));
  const shaped = SHAPES.flatMap(([label, pattern]) => matches(pattern).map((span) => ({ ...span, label })));
  const assigned = NAME_HINT.test(text)
    ? ASSIGNMENTS.flatMap(matches).filter(({ label, value }) => isPassword(label, value))
    : [];
  const isComment = ({ start }: Span) =>
    /^\s*(?:#|;|\/\/)/.test(
      text
        .slice(Math.max(0, start - 200), start)
        .split('\n')
        .at(-1) ?? '',
    );
  const spans = [...shaped, ...assigned]
    .filter(({ value }) => !REFERENCE.test(value) && !/^\\?\$(?:[a-z_]|\d$)|^\*+$/i.test(value))
    // A comment mostly shows an example.
    .filter((span) => !isComment(span) || looksRandom(span.value));
  return apart(spans);
}

/** In order, and of those that overlap only the first or the longest. */
export function apart(spans: Span[]): Span[] {
  let end = 0;
  return spans
    .toSorted((a, b) => a.start - b.start || b.value.length - a.value.length)
    .filter(({ start, value }) => {
      if (start < end) return false;
      end = start + value.length;
      return true;
    });
}

/** The passwords of a value that stands under a name: all of it, or those inside it. */
export function passwordsUnder(name: string, text: string, isField = false): Span[] {
  const value = text.trim();
  return isPassword(name, value, isField) ? [{ start: text.indexOf(value), value, label: '' }] : passwordsInText(text);
}
