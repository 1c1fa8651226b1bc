// The part of Codex's files that says which model it uses, and where that is.
import { join } from "node:path";
import { parseEnv } from "node:util";
import { parse } from "smol-toml";
import { UserError } from "../../core/errors.js";
import { asObject, asString, asStrings, deepMerge, type JsonObject } from "../../core/json.js";
import { isRealKey, isSetting, secretsInData, secretsWithin } from "../../core/secret-parts.js";
import { isFile, readTextIfPresent } from "../../system/files.js";
import { mainCheckoutOf } from "../../system/git.js";
import type { Environment } from "../../system/process.js";
import { userFolder } from "../headless/login.js";
import type { LoginFile } from "../login/files.js";

/** The settings outside a provider's table that say where a login goes, and as whom. */
const ACCOUNT_SETTINGS = /^(openai_base_url|chatgpt_base_url|forced_login_method|forced_chatgpt_workspace_id)$/;
/** The settings that say how its model works. */
const MODEL_SETTINGS =
  /^(model_(reasoning_effort|reasoning_summary|verbosity|context_window|auto_compact_token_limit)|service_tier)$/;
const HOST_SETTINGS = ["model_provider", "model_providers", "openai_base_url"];

export interface CodexConfig {
  /** The machine's and the user's layers, merged. */
  values: JsonObject;
  /** The file to correct if the provider is wrong. */
  providerFile: string;
  account: JsonObject;
  model: string | null;
  /** The keys that say how the model works. */
  choices: JsonObject;
  /** An administrator's file says where the provider is, and no config of ours outranks that. */
  isManaged: boolean;
  /** The machine's files that spell out a key. Codex must read them in a trial too. */
  logins: string[];
}

export function codexFolder(env: Environment): string {
  return userFolder(env.CODEX_HOME, ".codex");
}

export function configFile(env: Environment): string {
  return join(codexFolder(env), "config.toml");
}

/** Of a repository that the user trusts in Codex, the model and its settings count too. Throws a `UserError`. */
export function readConfig(env: Environment, root: string, profile: string | undefined): CodexConfig {
  if (profile) requireProfile(env, profile);
  const files = configFiles(env, profile);
  const layers = files.map((file) => readLayer(file, env));
  const usual = layers.slice(0, -1).reduce(deepMerge);
  const managed = layers.at(-1) ?? {};
  const isTrusted = [root, mainCheckoutOf(root)].some(
    (folder) => asObject(asObject(usual.projects)[folder]).trust_level === "trusted",
  );
  const project = isTrusted ? readToml(join(root, ".codex/config.toml"), env) : {};
  const values = deepMerge(usual, managed);
  const withProject = { ...usual, ...project, ...managed };
  return {
    values,
    providerFile: files.findLast((_, at) => layers[at]?.model_provider) ?? configFile(env),
    account: keysLike(ACCOUNT_SETTINGS, values),
    model: asString(withProject.model) ?? null,
    choices: keysLike(MODEL_SETTINGS, withProject),
    isManaged: HOST_SETTINGS.some((key) => key in managed),
    logins: files.filter(
      (file, at) => !userFiles(env, profile).includes(file) && secretsOf(layers[at] ?? {}).length > 0,
    ),
  };
}

/** Codex takes variables from this file over the shell's, except its own. */
export function readDotenv(env: Environment): Environment {
  const stated = Object.entries(parseEnv(readTextIfPresent(dotenvFile(env)) ?? ""));
  return Object.fromEntries(stated.filter(([name]) => !/^CODEX_/i.test(name)));
}

export function loginFiles(env: Environment, profile: string | undefined): LoginFile[] {
  return [
    { path: join(codexFolder(env), "auth.json") },
    ...configFiles(env, profile).map((path) => ({ path, secrets: () => secretsOf(readLayer(path, env)) })),
    { path: dotenvFile(env), secrets: () => dotenvSecrets(env) },
  ];
}

export function refuseConfig(file: string, problem: string): never {
  throw new UserError({
    code: "bad-endpoint",
    message: `Codex was not started, since its key could go to the wrong host: ${file} ${problem}.`,
    fix: "Correct that file, or set OPENAI_BASE_URL and OPENAI_API_KEY to the provider's address and key.",
  });
}

/** From the weakest to the strongest. */
function configFiles(env: Environment, profile: string | undefined): string[] {
  const isWindows = process.platform === "win32";
  const system = isWindows ? join(env.ProgramData ?? "C:\\ProgramData", "OpenAI/Codex") : "/etc/codex";
  const managed = join(isWindows ? codexFolder(env) : system, "managed_config.toml");
  return [join(system, "config.toml"), ...userFiles(env, profile), managed];
}

function userFiles(env: Environment, profile: string | undefined): string[] {
  return profile ? [configFile(env), profileFile(env, profile)] : [configFile(env)];
}

function profileFile(env: Environment, profile: string): string {
  return join(codexFolder(env), `${profile}.config.toml`);
}

/** Codex itself would go on without it, so a slip in the name would bill another account. */
function requireProfile(env: Environment, profile: string): void {
  const file = profileFile(env, profile);
  if (isFile(file)) return;
  throw new UserError({
    code: "bad-endpoint",
    message: `Codex has no profile "${profile}": there is no ${file}.`,
    fix: `Correct the name, or put the profile's settings in that file. Codex no longer reads [profiles.${profile}] in config.toml.`,
  });
}

function readToml(file: string, env: Environment): JsonObject {
  try {
    return parse(readTextIfPresent(file) ?? "");
  } catch {
    // The parser's message quotes lines of the file, which may hold a key.
    return env.OPENAI_BASE_URL ? {} : refuseConfig(file, "cannot be read as TOML");
  }
}

/** A file's settings, under the profile that they select. */
function readLayer(file: string, env: Environment): JsonObject {
  const config = readToml(file, env);
  const name = asString(config.profile);
  if (name === undefined) return config;
  const profile = asObject(config.profiles)[name];
  if (!profile && !env.OPENAI_BASE_URL) refuseConfig(file, `selects the profile "${name}" and does not define it`);
  return { ...config, ...asObject(profile) };
}

function keysLike(pattern: RegExp, config: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(config).filter(([key]) => pattern.test(key)));
}

function secretsOf(config: JsonObject): string[] {
  // These two hold the names of variables.
  const providers = Object.values(asObject(config.model_providers)).map((each) => ({
    ...asObject(each),
    env_key: undefined,
    env_http_headers: undefined,
  }));
  const addresses = asStrings(Object.values(keysLike(ACCOUNT_SETTINGS, config)));
  return [...secretsInData(providers), ...addresses.flatMap(secretsWithin)];
}

/** A provider may call the variable of its key anything. */
function dotenvSecrets(env: Environment): string[] {
  return Object.entries(readDotenv(env)).flatMap(([name, value = ""]) =>
    isRealKey(value) && !isSetting(name, value) && !/_PROXY$/i.test(name) ? value : secretsWithin(value),
  );
}

function dotenvFile(env: Environment): string {
  return join(codexFolder(env), ".env");
}
