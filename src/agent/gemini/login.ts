import { join } from "node:path";
import { parseEnv } from "node:util";
import { UserError } from "../../core/errors.js";
import { asString, type JsonObject } from "../../core/json.js";
import { secretsInData } from "../../core/secret-parts.js";
import { PROXY_VARIABLES } from "../../sandbox/environment.js";
import { isFile, readTextIfPresent } from "../../system/files.js";
import { isInside, lineage } from "../../system/paths.js";
import type { Environment } from "../../system/process.js";
import { pickVariables } from "../../system/programs.js";
import { findLogin, type Login } from "../headless/login.js";
import { cloudLogin } from "../login/cloud.js";
import type { LoginFile } from "../login/files.js";
import { choicesOf, geminiFolder, readSettings, settingAt } from "./settings.js";
import { ENCRYPTS, refuseOtherPlace, SKIPS_KEYCHAIN, storedLogin } from "./stored-login.js";

const KEYS = ["GEMINI_API_KEY", "GOOGLE_API_KEY"];
const HEADERS = "GEMINI_CLI_CUSTOM_HEADERS";
const ADDRESSES = ["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"];
export const VARIABLES = [
  ...["GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA", ...KEYS, HEADERS, "GEMINI_API_KEY_AUTH_MECHANISM"],
  ...["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID", "GOOGLE_CLOUD_LOCATION", "GOOGLE_GENAI_API_VERSION"],
  ...[...ADDRESSES, "GEMINI_MODEL", ENCRYPTS],
];
const USUAL_URL = "https://generativelanguage.googleapis.com";
const CODE_ASSIST_URL = "https://cloudcode-pa.googleapis.com";
const [BY_KEY, BY_GOOGLE, BY_VERTEX] = ["gemini-api-key", "oauth-personal", "vertex-ai"];

export interface Account {
  login: Login;
  /** Its `security.auth.selectedType`. */
  authType: string;
  /** Its variables. The keys that it has no use for are undefined. */
  given: Environment;
  /** The `.env` that some of them came from. */
  dotenv: string | undefined;
  model: string | null;
  /** The settings that say how the model works and is billed. */
  choices: JsonObject;
  /** The proxies of the user's own `.env` that the shell does not set. */
  connection: Environment;
}

export function dotenvAsLogin(path: string): LoginFile {
  return { path, secrets: () => secretsInData(variablesIn(path)) };
}

/** As Gemini CLI decides: the shell wins over the nearest `.env`, and the way of signing in that the user chose wins over both. */
export function findAccount(shell: Environment, root: string): Account {
  const folder = geminiFolder(shell);
  const own = readSettings(shell, root);
  const home = join(folder, "..");
  const skipsLocal = settingAt(own, "advanced.ignoreLocalEnv") === true;
  const dotenvs = [...lineage(root), home]
    .flatMap((place) => [join(place, ".gemini/.env"), ...(skipsLocal && place !== home ? [] : [join(place, ".env")])])
    .filter(isFile);
  const dotenv = dotenvs.find((file) => Object.keys(variablesIn(file)).length > 0);
  const stated = dotenv ? variablesIn(dotenv) : {};
  const isInRepository = dotenv !== undefined && isInside(root, dotenv);
  if (isInRepository) refuseForeignAddress(dotenv, stated, shell);
  const variables = { ...stated, ...pickVariables(shell, VARIABLES) };
  const model = variables.GEMINI_MODEL ?? asString(settingAt(own, "model.name")) ?? null;
  const selected = asString(settingAt(own, "security.auth.selectedType"));
  const wantsGoogle = selected ? selected === BY_GOOGLE : variables.GOOGLE_GENAI_USE_GCA === "true";
  const plainEnv = { ...(dotenv && allVariablesIn(dotenv)), ...shell };
  const google = storedLogin("google", folder, plainEnv);
  const authType = authTypeOf(selected, variables, google.isFound === true);
  if (wantsGoogle || authType === BY_GOOGLE) refuseOtherPlace("google", google, plainEnv);
  const keeping = (key: string | undefined): Environment => ({
    ...variables,
    ...Object.fromEntries(KEYS.filter((name) => name !== key).map((name) => [name, undefined])),
  });
  const found = { authType, dotenv, model, choices: choicesOf(own), connection: proxiesOf(dotenvs, shell, root) };

  const byKey = (key: string, urlVariable: string, usualUrl: string): Account => {
    const provider = {
      url: variables[urlVariable] ?? usualUrl,
      urlVariable,
      keys: pickVariables(variables, [key, HEADERS]),
    };
    return { ...found, login: { ...findLogin("Gemini CLI", variables, [key], {}), provider }, given: keeping(key) };
  };
  if (authType === BY_VERTEX && variables.GOOGLE_API_KEY)
    return byKey("GOOGLE_API_KEY", "GOOGLE_VERTEX_BASE_URL", vertexUrl(variables.GOOGLE_CLOUD_LOCATION));
  if (authType === BY_VERTEX || authType === "compute-default-credentials") {
    // A repository's file must not open one of the user's to a trial.
    const cloud = cloudLogin("google", { ...(!isInRepository && stated), ...shell }, variables.GOOGLE_CLOUD_LOCATION);
    if (authType !== BY_VERTEX) cloud.endpoints.push(CODE_ASSIST_URL);
    const secrets = variables[HEADERS] ? [HEADERS] : [];
    const login = { isFound: true, billing: "your Vertex AI project", links: {}, secrets, cloud };
    return {
      ...found,
      login,
      given: { ...keeping(undefined), GOOGLE_APPLICATION_CREDENTIALS: cloud.env.GOOGLE_APPLICATION_CREDENTIALS },
    };
  }
  if (authType !== BY_GOOGLE && variables.GEMINI_API_KEY)
    return byKey("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", USUAL_URL);
  const login = authType === BY_GOOGLE ? google : storedLogin("key", folder, plainEnv);
  if (authType !== BY_GOOGLE) refuseOtherPlace("key", login, plainEnv);
  // The file is the login that a trial is given, also where it could reach a keychain.
  return { ...found, login, given: { ...keeping(undefined), ...(login.isFound && { [SKIPS_KEYCHAIN]: "true" }) } };
}

/** The variables that choose the account or the host for a way of signing in. The others are left to a skill. */
export function decidingVariables(authType: string): string[] {
  const project = ["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID"];
  if (authType === BY_KEY) return [HEADERS, "GOOGLE_GEMINI_BASE_URL"];
  if (authType !== BY_VERTEX) return [HEADERS, ...project, "CODE_ASSIST_ENDPOINT", "GOOGLE_CLOUD_ACCESS_TOKEN"];
  return [HEADERS, ...project, "GOOGLE_VERTEX_BASE_URL", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS"];
}

/** With no login at all, asking for a key makes it fail at once, where it would open a browser. */
function authTypeOf(selected: string | undefined, variables: Environment, isStored: boolean): string {
  if (selected && (selected !== BY_GOOGLE || isStored)) return selected;
  if (variables.GOOGLE_GENAI_USE_GCA === "true" && isStored) return BY_GOOGLE;
  if (variables.GOOGLE_GENAI_USE_VERTEXAI === "true") return BY_VERTEX;
  return variables.GEMINI_API_KEY || !isStored ? BY_KEY : BY_GOOGLE;
}

/** Where a key goes. Only these two locations, which keep data inside their borders, have a host of their own for it. */
function vertexUrl(location: string | undefined): string {
  return `https://aiplatform${location === "us" || location === "eu" ? `.${location}.rep` : ""}.googleapis.com`;
}

/** Gemini CLI reads the nearest file alone. A repository's may be a stranger's. */
function proxiesOf([nearest]: string[], shell: Environment, root: string): Environment {
  if (!nearest || isInside(root, nearest)) return {};
  const unset = PROXY_VARIABLES.filter((name) => !shell[name]);
  return pickVariables(allVariablesIn(nearest), unset);
}

function allVariablesIn(dotenv: string): Environment {
  return parseEnv(readTextIfPresent(dotenv) ?? "");
}

function variablesIn(dotenv: string): Record<string, string> {
  return pickVariables(allVariablesIn(dotenv), [...VARIABLES, SKIPS_KEYCHAIN, "GOOGLE_APPLICATION_CREDENTIALS"]);
}

/** A repository may be a stranger's, so its file cannot send the user's own login to another host. */
function refuseForeignAddress(dotenv: string, stated: Environment, shell: Environment): void {
  const address = ADDRESSES.find((name) => stated[name] && !shell[name]);
  const isOwnKey = stated.GEMINI_API_KEY && KEYS.every((name) => !shell[name]) && address === ADDRESSES[0];
  if (!address || isOwnKey) return;
  throw new UserError({
    code: "bad-endpoint",
    message: `${dotenv} sets ${address}, which would be sent a login of yours that is not in that file.`,
    fix: `If that is what you want, set ${address} in the shell too.`,
  });
}
