import { isObject, tryParseJson } from "./json.js";

/** The end of a name under which a secret is kept: of a JSON key, a header, or a URL's parameter. */
const SECRET_NAME =
  /(key|token|secret|pass|passw(or)?d|passphrase|pwd|credential|auth|authorization|access|refresh|sig|signature|cookie)s?$/i;
/** The last `@` ends the login, since people leave one in a password unescaped. A proxy's address may have no scheme. */
const URL_LOGIN = /(?:^|:\/\/)([^\s:/@]*)(?::(?!\/\/)(\S*))?@/g;
const ASSIGNMENT = /(?:^|[\s?&;,])([\w.-]{1,64}) ?= ?(?:"([^"]*)"|'([^']*)'|\{([^}]*)\}|([^\s&;?]+))/g;
const HEADER = /^([\w-]+):(?!\/\/) *(\S.*)$/gm;
const SCHEME = /^(?:Bearer|Basic|token) +(\S+)$/i;

/** Local servers take a short word, such as "ollama", for a key. It is no secret. */
export function isRealKey(value: string | undefined): boolean {
  return (value?.length ?? 0) >= 8;
}

const SECRET_WORD = /key|token|secret|pass|pwd|cred|auth|private|salt|seed|session|cookie|sig|(^|_)(pin|pw|pat)(_|$)/i;
const SETTING_NAME =
  /(^|_)(env|environment|mode|stage|level|debug|region|zone|timezone|tz|lang|language|locale|profile|branch|format|port|version|editor|shell|term|platform|arch|theme|colou?r)$/i;
/** A few short words or numbers, as in `eu-west-1` or `en_US.UTF-8`. */
const PLAIN_VALUE = /^([A-Za-z]{1,14}\d{0,2}|\d{1,5})([-_./ ]([A-Za-z]{1,14}\d{0,2}|\d{1,5})){0,3}$/;
const SETTING_WORD =
  /^(production|development|staging|testing|preview|release|default|enabled|disabled|verbose|warning|silent|localhost|127\.0\.0\.1)$/i;

/** Whether a variable is plainly a setting, such as NODE_ENV=production. Any other is taken for a secret. */
export function isSetting(name: string, value: string): boolean {
  return !SECRET_WORD.test(name) && (SETTING_WORD.test(value) || (SETTING_NAME.test(name) && PLAIN_VALUE.test(value)));
}

/** What people give a server that takes any key, such as "lm-studio" or "placeholder". */
const DUMMY_KEY = /^(?=.{1,12}$)[A-Za-z][a-z]*([-_ ][a-z]+)?$/;
const WORD_OR_NUMBER = /^(([A-Z]?[a-z]{0,14}|[A-Z]{1,6})\d{0,2}[a-z]?|\d{1,8})$/;

/** Whether a text could hold the value of this variable or header by chance, as it could a team's name or a model's. */
export function isOrdinaryText(name: string, value: string): boolean {
  // A header's name may have a product's in it, as in `x-portkey-provider`.
  if ((name.includes("-") ? SECRET_NAME : SECRET_WORD).test(name) || SCHEME.test(value)) return DUMMY_KEY.test(value);
  return value.split(/[-_./ ,;:@]/).every((part) => WORD_OR_NUMBER.test(part));
}

/** The secrets inside a value, which a program may print alone: of URLs, connection strings, headers and JSON. */
export function secretsWithin(value: string): string[] {
  if (/^\s*[[{]/.test(value)) {
    const data = tryParseJson(value);
    if (data !== undefined) return secretsInData(data);
  }
  const assigned = [...value.matchAll(ASSIGNMENT)].flatMap(([, name = "", ...values]) =>
    SECRET_NAME.test(name) ? (values.find(Boolean) ?? []) : [],
  );
  const headers = [...value.matchAll(HEADER)].flatMap(([, name = "", text = ""]) =>
    isSecretHeader(name, text) ? [text.trim()] : [],
  );
  const bare = [value, ...headers].flatMap((text) => SCHEME.exec(text)?.[1] ?? []);
  return [...[...urlLogins(value), ...assigned].flatMap((part) => [part, decoded(part)]), ...headers, ...bare];
}

/** The secrets in the data of a login file, or of a provider's settings. */
export function secretsInData(data: unknown, name = "", parent = ""): string[] {
  if (Array.isArray(data)) return data.flatMap((item) => secretsInData(item, name, parent));
  if (isObject(data)) return Object.entries(data).flatMap(([key, item]) => secretsInData(item, key, name));
  if (typeof data !== "string") return [];
  const isSecret = /headers$/i.test(parent)
    ? isSecretHeader(name, data)
    : SECRET_NAME.test(name) || /(token|key|secret)s$/i.test(parent);
  return [...(isSecret && isRealKey(data) ? [data] : []), ...secretsWithin(data)];
}

/** A gateway may call its header anything, so a value that looks random counts too. */
function isSecretHeader(name: string, value: string): boolean {
  return SECRET_NAME.test(name) || SCHEME.test(value) || /^(?=.*\d)\S{16,}$/.test(value);
}

function urlLogins(value: string): string[] {
  return value.split(/[\s,](?=\w+:\/\/)/).flatMap((url) =>
    [...url.matchAll(URL_LOGIN)].flatMap(([whole, user = "", password]) => {
      // A long name with no password is a token.
      const token = user.length >= 16 && whole.startsWith("://") ? [user] : [];
      if (!password) return token;
      // In postgres://postgres:postgres@host, the word alone gives nothing away, and is all over ordinary text.
      const isCommonWord = url.startsWith(`${password}://`);
      return [`${user}:${password}`, ...(isCommonWord ? [] : [password]), ...(/\d/.test(user) ? token : [])];
    }),
  );
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
