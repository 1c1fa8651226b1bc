import { join } from "node:path";
import { UserError } from "../../core/errors.js";
import { asString, type JsonObject } from "../../core/json.js";
import { withoutCredentials } from "../../core/network.js";
import { secretsInData } from "../../core/secret-parts.js";
import { HEADERS } from "../../model/endpoint.js";
import { CERTIFICATE_VARIABLES } from "../../sandbox/environment.js";
import type { Needs } from "../../sandbox/policy.js";
import { entriesOf, isFile } from "../../system/files.js";
import { isInside, realPath } from "../../system/paths.js";
import type { Environment } from "../../system/process.js";
import { pickVariables } from "../../system/programs.js";
import { readJsonObject } from "../../system/settings.js";
import { type Cloud, cloudLogin, cloudLoginFiles, withOnlyKeys } from "../login/cloud.js";
import type { LoginFile } from "../login/files.js";
import type { Provider } from "../login/route.js";
import { MODEL_VARIABLES } from "./choices.js";
import { FOUNDRY_RESOURCE, keyedProvider } from "./cloud-key.js";
import {
  exportedCredentials,
  HELPER_FIX,
  HELPER_VARIABLES,
  helperVariables,
  keyHelper,
  type PrintedVariables,
} from "./helpers.js";
import { managedFiles } from "./managed.js";
import { type ClaudeSettings, configFolder, isOn, matching, variablesOf } from "./settings.js";
import { refuseGatewayPolicy, refuseUncarried, refuseUnknownProvider } from "./uncarried.js";

const CREDENTIALS = ".credentials.json";
export const USUAL_URL = "https://api.anthropic.com";

/** The variable that selects each provider, and the cloud whose login it takes. They outrank every key. */
const CLOUDS: Record<string, Cloud> = {
  CLAUDE_CODE_USE_BEDROCK: "aws",
  CLAUDE_CODE_USE_MANTLE: "aws",
  CLAUDE_CODE_USE_ANTHROPIC_AWS: "aws",
  CLAUDE_CODE_USE_VERTEX: "google",
  CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: "google",
  CLAUDE_CODE_USE_FOUNDRY: "azure",
};
/** The variable that names each one's host, where that does not follow from its selector. */
const HOST_VARIABLES: Record<string, string> = {
  CLAUDE_CODE_USE_MANTLE: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
  CLAUDE_CODE_USE_ANTHROPIC_AWS: "ANTHROPIC_AWS_BASE_URL",
  CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
};
/** In the order in which Claude Code prefers them. `apiKeyHelper` comes before the last. */
const KEYS = ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"];
/** Of Anthropic's API or of a cloud's. */
const ANY_KEY =
  /^ANTHROPIC_\w*(API_KEY|AUTH_TOKEN)$|^CLAUDE_CODE_OAUTH_TOKEN$|^AWS_(BEARER_TOKEN_BEDROCK|SECRET_ACCESS_KEY)$/;
const CLOUD_KEYS = /^ANTHROPIC_(BEDROCK|VERTEX|FOUNDRY|AWS|GOOGLE_CLOUD)_(\w+_)?(API_KEY|AUTH_TOKEN)$/;
const OTHER_SECRETS = /^ANTHROPIC_\w+_(API_KEY|AUTH_TOKEN)$|^CLAUDE_CODE_CLIENT_KEY_PASSPHRASE$/;
/** Otherwise it would take the relay for a gateway, and leave out what only Anthropic's API has. */
const AT_ANTHROPIC = { _CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL: "1" };

/** What decides how the model is reached. */
const CONNECTION_VARIABLES = new RegExp(
  `^(${[
    "ANTHROPIC_(\\w*BASE_URL|(BEDROCK|VERTEX|FOUNDRY|AWS|GOOGLE_CLOUD)_\\w+)",
    "CLAUDE_CODE_(SKIP_\\w+_AUTH|CLIENT_\\w+|CERT_STORE|MAX_RETRIES|GIT_BASH_PATH|DISABLE_BEDROCK_\\w+)",
    "API_(TIMEOUT_MS|FORCE_IDLE_TIMEOUT)|CLAUDE_(BYTE_)?STREAM_IDLE_TIMEOUT_MS|(HTTPS?|NO)_PROXY",
  ].join("|")})$`,
);
const FILE_VARIABLES = ["CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"];

/** Those that a repository's `.env` may supply too. */
export const CLAUDE_VARIABLES = [
  ...Object.keys(CLOUDS),
  ...["BEDROCK", "VERTEX", "FOUNDRY"].map((cloud) => `ANTHROPIC_${cloud}_BASE_URL`),
  ...KEYS,
  ...["ANTHROPIC_BASE_URL", "ANTHROPIC_FOUNDRY_RESOURCE", HEADERS, "ANTHROPIC_MODEL", "CLAUDE_CODE_MAX_RETRIES"],
];

export interface Login {
  /** The variable or setting that selects it. A subscription has none. */
  key?: string;
  cloud?: Cloud;
  /** The variable that would name another host for it. */
  hostVariable: string;
  env: Record<string, string>;
  /** The variables that its commands must not get. */
  secrets: string[];
  /** Set where a relay can hold the keys. */
  provider?: Provider;
  /** Further variables for when it does. */
  behindRelay?: Environment;
  /** By path from the fresh HOME. */
  links?: Record<string, string>;
  /** The credentials of a subscription, which a trial can read but not refresh. */
  readOnlyFile?: string;
  files?: LoginFile[];
  /** Gives the variables that a command of the user's has to supply, before each start. Throws a `UserError`. */
  renew?(): Promise<Environment>;
  /** How to log in again, where that is not Claude Code's own way. A sentence without its full stop. */
  fix?: string;
  /** How to get a token for the same account, which a relay can hold. */
  keyFix?: string;
  needs: Needs;
  billing: string;
  note?: string;
}

/** What every login has. */
type Base = Pick<Login, "env" | "secrets" | "hostVariable" | "needs">;

/**
 * How a trial gets the user's login and nothing else of theirs. `isLoggedIn` asks Claude Code whether given
 * variables would do. Throws a `UserError` where no way is safe.
 */
export async function findLogin(
  settings: ClaudeSettings,
  root: string,
  isLoggedIn: (env: Environment) => Promise<boolean>,
): Promise<Login> {
  const { env, values } = settings;
  // A cloud's key goes only with that cloud, since an agent behind a relay is open to its commands.
  const connection = Object.keys(matching(env, CONNECTION_VARIABLES)).filter((name) => !CLOUD_KEYS.test(name));
  const passed = {
    ...pickVariables(env, connection),
    ...matching(env, MODEL_VARIABLES),
    ...pickVariables(env, [HEADERS, ...CERTIFICATE_VARIABLES]),
  };
  const secrets = [...KEYS, HEADERS, ...Object.keys(matching(env, OTHER_SECRETS))];
  const readable = Object.values(pickVariables(env, CERTIFICATE_VARIABLES));
  const holdsKey = (file: string): boolean =>
    Object.keys(variablesOf(readJsonObject(file))).some((name) => ANY_KEY.test(name));
  const logins = [...Object.values(pickVariables(env, FILE_VARIABLES)), ...managedFiles().filter(holdsKey)];
  const base = {
    secrets,
    hostVariable: "ANTHROPIC_BASE_URL",
    env: passed,
    behindRelay: env.ANTHROPIC_BASE_URL ? undefined : AT_ANTHROPIC,
    needs: { readable: [...readable, ...logins], logins },
  };

  const [selector, cloud] = Object.entries(CLOUDS).find(([name]) => isOn(env[name])) ?? [];
  if (selector && cloud) return onCloud(selector, cloud, base, settings, root);

  const helper = keyHelper(settings, root);
  refuseUnknownProvider(env);
  refuseGatewayPolicy(values);
  const providerOf = (keys: Provider["keys"]): Provider => ({
    url: env.ANTHROPIC_BASE_URL || USUAL_URL,
    urlVariable: "ANTHROPIC_BASE_URL",
    usesBasicAuth: true,
    keys: { ...keys, ...pickVariables(env, [HEADERS]) },
  });
  const key = KEYS.find((name) => env[name]);
  const canRelay = !isPinned(["ANTHROPIC_BASE_URL", ...KEYS], settings.managed);
  if (helper && (!key || key === "CLAUDE_CODE_OAUTH_TOKEN")) {
    const login = { ...base, key: "apiKeyHelper", billing: "the account behind your apiKeyHelper", fix: HELPER_FIX };
    if (!canRelay) return withPrinted(helperVariables(helper), login);
    return { ...login, provider: providerOf(Object.fromEntries(HELPER_VARIABLES.map((name) => [name, helper]))) };
  }
  // Its token takes the header that a password in the address would go in.
  const address = passed.ANTHROPIC_BASE_URL && {
    ANTHROPIC_BASE_URL: withoutCredentials(passed.ANTHROPIC_BASE_URL),
  };
  if (!key) return subscription({ ...base, env: { ...passed, ...address } }, env, isLoggedIn);
  const keys = pickVariables(env, KEYS);
  const provider = canRelay && !settings.managed.apiKeyHelper ? providerOf(keys) : undefined;
  const fix = `Check ${key}, or unset it and run "claude auth login"`;
  return { ...base, key, env: { ...passed, ...keys }, provider, fix, billing: `the account behind ${key}` };
}

function onCloud(selector: string, cloud: Cloud, base: Base, settings: ClaudeSettings, root: string): Login {
  const { env, values } = settings;
  const whole = cloudLogin(cloud, env);
  const hostVariable = HOST_VARIABLES[selector] ?? `${selector.replace("CLAUDE_CODE_USE", "ANTHROPIC")}_BASE_URL`;
  const helper = keyHelper(settings, root);
  const exporter = cloud === "aws" ? asString(values.awsCredentialExport) : undefined;
  // A gateway in front of a cloud takes a key of its own.
  const isGateway = isOn(env[`${selector.replace("_USE_", "_SKIP_")}_AUTH`]);
  const printed = isGateway
    ? helper && !env.ANTHROPIC_AUTH_TOKEN && helperVariables(helper)
    : exporter && exportedCredentials(exporter, root, env);
  const isAlone = !isGateway && !printed && Object.keys(CLOUDS).filter((name) => isOn(env[name])).length === 1;
  const keyed = isAlone ? keyedProvider(selector, hostVariable, { ...env, ...whole.env }) : undefined;
  const replaced = [hostVariable, FOUNDRY_RESOURCE, HEADERS, ...Object.keys(keyed?.keys ?? {})];
  const provider = isPinned(replaced, settings.managed) ? undefined : keyed;
  const own = provider ? withOnlyKeys(whole, Object.keys(provider.keys)) : whole;
  const keys = provider ? Object.keys(provider.keys) : [...KEYS, ...Object.keys(matching(env, CLOUD_KEYS))];
  // It may open a browser and wait, so it is the user's to run.
  const refresh = asString({ aws: values.awsAuthRefresh, google: values.gcpAuthRefresh, azure: undefined }[cloud]);
  const logIn = refresh ? `Run "${refresh}"` : `Log in to the cloud behind ${selector} again`;
  const { readable = [], logins = [] } = base.needs;
  return withPrinted(printed || undefined, {
    key: selector,
    cloud,
    hostVariable,
    billing: `the account behind ${selector}`,
    env: { ...base.env, ...own.env, ...pickVariables(env, [...keys, ...Object.keys(CLOUDS)]) },
    secrets: [...base.secrets, ...own.secrets],
    provider: provider && { ...provider, keys: { ...provider.keys, ...pickVariables(env, [HEADERS]) } },
    // It refuses a resource beside an address.
    behindRelay: cloud === "azure" ? { [FOUNDRY_RESOURCE]: undefined } : undefined,
    links: own.links,
    files: cloudLoginFiles(whole),
    fix: provider ? `Check ${keys.join(" and ")}` : logIn,
    needs: { readable: [...readable, ...own.files], logins: [...logins, ...own.files], endpoints: own.endpoints },
  });
}

/** No variable of ours outranks an administrator's, and under a list of providers Claude Code refuses the relay's address. */
function isPinned(variables: string[], managed: JsonObject): boolean {
  const fixed = variablesOf(managed);
  return managed.allowedProviders !== undefined || variables.some((name) => fixed[name]);
}

function withPrinted(printed: PrintedVariables | undefined, login: Login): Login {
  if (!printed) return login;
  const { names, variables, file } = printed;
  return { ...login, secrets: [...login.secrets, ...names], files: [...(login.files ?? []), file], renew: variables };
}

/** Claude Code reads the credentials where they are. */
async function subscription(
  base: Base,
  env: Environment,
  isLoggedIn: (env: Environment) => Promise<boolean>,
): Promise<Login> {
  const folder = configFolder(env);
  const credentials = join(folder, CREDENTIALS);
  const loginOnly = { CLAUDE_SECURESTORAGE_CONFIG_DIR: folder };
  const isMac = process.platform === "darwin";
  // Whether it can take its login from one folder and keep its state in another.
  const isApart = (!isMac || isFile(credentials)) && (await isLoggedIn(loginOnly));
  refuseUncarried(env, isApart);
  if (isMac && !isApart) {
    throw new UserError({
      code: "no-login",
      message:
        "On macOS, Claude Code keeps its login in the keychain, which a trial could reach only with your real home folder.",
      fix: 'Run "claude setup-token" and set CLAUDE_CODE_OAUTH_TOKEN to what it prints, or set ANTHROPIC_API_KEY.',
    });
  }
  const { readable = [], logins = [] } = base.needs;
  const login = {
    ...base,
    billing: "your Claude Code login",
    keyFix: 'Run "claude setup-token" and put what it prints in CLAUDE_CODE_OAUTH_TOKEN',
    note: "Claude Code uses your own login, with your settings, skills and memory switched off.",
  };
  if (!isApart) {
    const needs = { readable, scratch: [folder], writable: [credentials], logins: [...logins, credentials] };
    return { ...login, env: { ...base.env, CLAUDE_CONFIG_DIR: folder }, needs };
  }
  // The folder is shown and not the file, since a refresh puts a new file in its place.
  const hidden = entriesOf(folder).flatMap(({ name }) => (name === CREDENTIALS ? [] : join(folder, name)));
  const linked = isInside(realPath(folder), realPath(credentials)) ? [] : [credentials];
  const needs = { readable: [...readable, folder, credentials], hidden, logins: [...logins, folder, ...linked] };
  return { ...login, env: { ...base.env, ...loginOnly }, readOnlyFile: credentials, needs };
}

export function loginFiles(env: Environment): LoginFile[] {
  const folder = configFolder(env);
  const path = join(folder, "settings.json");
  return [{ path: join(folder, CREDENTIALS) }, { path, secrets: () => secretsIn(readJsonObject(path)) }];
}

/** The secrets of every layer, whether it counts or not. */
export function settingsAsLogin({ all }: ClaudeSettings): LoginFile {
  const secrets = [...all, ...managedFiles().map(readJsonObject)].flatMap(secretsIn);
  return { secrets: () => secrets };
}

function secretsIn(settings: JsonObject): string[] {
  const stated = variablesOf(settings);
  return [...secretsInData(stated), ...Object.values(pickVariables(stated, ["AWS_BEARER_TOKEN_BEDROCK"]))];
}
