import { join } from "node:path";
import { UserError } from "../../core/errors.js";
import { asNumber, asObject, asString, asStrings, type JsonObject } from "../../core/json.js";
import { secretsInData } from "../../core/secret-parts.js";
import type { KeyForm, KeySource } from "../../model/relay.js";
import type { Environment } from "../../system/process.js";
import { pickVariables } from "../../system/programs.js";
import { findLogin, type Login, ownEndpoint } from "../headless/login.js";
import { BEDROCK_KEY, hasUsualAwsHosts, regionVariable } from "../login/aws-key.js";
import { type CloudLogin, cloudLogin, withOnlyKeys } from "../login/cloud.js";
import { keyFromCommand } from "../login/key-command.js";
import type { Provider, Route } from "../login/route.js";
import { type CodexConfig, codexFolder, configFile, refuseConfig } from "./config.js";

export const KEYS = ["CODEX_API_KEY", "OPENAI_API_KEY"];
/** A workspace's token for automation. */
export const ACCESS_TOKEN = "CODEX_ACCESS_TOKEN";
/** Codex sends these to OpenAI as headers, and they decide who is billed. */
const BILLING_VARIABLES = ["OPENAI_ORGANIZATION", "OPENAI_PROJECT"];
/** Codex knows these without a table, and sends them no key. */
const LOCAL_PROVIDERS = ["ollama", "lmstudio"];
/** Their hosts, by region. */
const BEDROCK: Record<string, (region: string) => string> = {
  "amazon-bedrock": (region) => `bedrock-mantle.${region}.api.aws`,
  "amazon-bedrock-runtime": (region) => `bedrock-runtime.${region}.amazonaws.com`,
};
const USUAL_URL = "https://api.openai.com/v1";
const TOKEN_VARIABLE = "SKILLTRIAL_PROVIDER_TOKEN";
const HEADER_VARIABLE = "SKILLTRIAL_PROVIDER_HEADER_";
const QUERY_VARIABLE = "SKILLTRIAL_PROVIDER_QUERY_";

/** A login together with the place that it is for. One never goes to a trial without the other. */
export interface Provision {
  /** The keys of `config.toml` that say where the model is, which is behind the relay if one is given. */
  config(relay?: Route): JsonObject;
  /** Every variable that its provider is sent. Those that it has no use for are undefined. */
  env: Environment;
  login: Login;
}

/** Throws a `UserError` where the provider cannot be carried whole. */
export function findProvider(
  env: Environment,
  { values: own, account, isManaged, providerFile }: CodexConfig,
): Provision {
  const noKeys = Object.fromEntries([...KEYS, ACCESS_TOKEN].map((key) => [key, undefined]));
  const name = asString(own.model_provider) ?? "openai";
  const stated = env.OPENAI_BASE_URL ? providerAt(env) : asObject(own.model_providers)[name];

  if (name in BEDROCK && !env.OPENAI_BASE_URL) {
    const cloud = awsLogin(stated, env);
    const provider = isManaged ? undefined : bedrockByKey(name, asObject(stated), cloud.env);
    const way = provider ? { provider, cloud: withOnlyKeys(cloud, [BEDROCK_KEY]) } : { cloud };
    const config = (relay?: Route): JsonObject => {
      const table = relay ? { ...asObject(stated), base_url: relay.url } : stated;
      return { model_provider: name, ...(table !== undefined && { model_providers: { [name]: table } }) };
    };
    return { config, env: noKeys, login: { isFound: null, billing: "your AWS account", links: {}, ...way } };
  }
  if (stated === undefined && name === "openai") {
    const { login, keys, token } = openAiLogin(env, own);
    const provider = isManaged ? undefined : { url: asString(own.openai_base_url) ?? USUAL_URL, keys };
    return {
      // The machine's config, which a trial reads too, may name another provider.
      config: (relay) => ({ ...account, model_provider: name, ...(relay && { openai_base_url: relay.url }) }),
      env: { ...noKeys, ...keys, ...token, ...pickVariables(env, BILLING_VARIABLES) },
      login: { ...login, provider },
    };
  }
  if (stated === undefined) {
    if (!LOCAL_PROVIDERS.includes(name))
      refuseConfig(providerFile, `names the provider "${name}" and does not say where it is`);
    const address = pickVariables(env, ["CODEX_OSS_BASE_URL", "CODEX_OSS_PORT"]);
    return {
      config: () => ({ model_provider: name }),
      env: { ...noKeys, ...address },
      login: ownEndpoint(name),
    };
  }

  const { auth, ...rest } = asObject(stated);
  const { provider, literals } = withSecretsInVariables(auth ? { ...rest, env_key: TOKEN_VARIABLE } : rest);
  const url = asString(provider.base_url) ?? USUAL_URL;
  const key = asString(provider.env_key);
  const openAi = !key && provider.requires_openai_auth === true ? openAiLogin(env, own) : undefined;
  const secrets = asStrings([key, ...Object.values(asObject(provider.env_http_headers))]);
  const login =
    openAi?.login ?? (key && key !== TOKEN_VARIABLE ? findLogin("Codex", env, [key], {}) : ownEndpoint(url));
  const given = { ...openAi?.keys, ...pickVariables(env, secrets), ...literals };
  const query = secretQuery(provider);
  const keys = {
    ...given,
    ...Object.fromEntries(query.map(({ variable, value }) => [variable, value])),
    ...(auth ? { [TOKEN_VARIABLE]: tokenCommand(name, asObject(auth), env) } : {}),
  };
  const forms = Object.fromEntries<KeyForm>([
    ...query.map(({ variable, parameter }) => [variable, { parameter }] as const),
    ...Object.entries(asObject(provider.env_http_headers)).map(([header, name]) => [String(name), { header }] as const),
  ]);
  // A request that is signed for its host cannot be relayed.
  const way = provider.aws
    ? { cloud: awsLogin(provider, env) }
    : { provider: isManaged ? undefined : { url, keys, forms } };
  // Codex knows Azure by its address or by this name.
  const kind = /\.azure|\.windows\.net/.test(url) && { name: "azure" };
  const behind = (relay: Route): JsonObject => {
    const placeholders = Object.fromEntries(query.map(({ parameter, variable }) => [parameter, relay.env[variable]]));
    const query_params = { ...asObject(provider.query_params), ...placeholders };
    return { base_url: relay.url, ...kind, ...(query.length > 0 && { query_params }) };
  };
  return {
    config: (relay) => ({
      ...account,
      model_provider: "own",
      model_providers: { own: { request_max_retries: 2, ...provider, ...(relay && behind(relay)) } },
    }),
    env: { ...noKeys, ...given, ...openAi?.token },
    login: { ...login, secrets: secrets.filter((name) => name in keys), ...way },
  };
}

/** In Codex's own order. It has no use for OPENAI_API_KEY, which we take only where it would have no login at all. */
function openAiLogin(
  env: Environment,
  config: JsonObject,
): { login: Login; keys: Record<string, string>; token?: Environment } {
  const stored = { ".codex/auth.json": join(codexFolder(env), "auth.json") };
  const own = findLogin("Codex", env, ["CODEX_API_KEY", ACCESS_TOKEN], stored);
  const store = config.cli_auth_credentials_store;
  if (!own.key && (store === "keyring" || (store === "auto" && !own.isFound))) {
    throw new UserError({
      code: "no-login",
      message: "Codex keeps its login in the system's keyring, which a trial cannot reach.",
      fix: `Set CODEX_API_KEY, or set cli_auth_credentials_store = "file" in ${configFile(env)} and run "codex login".`,
    });
  }
  const login = own.isFound ? { ...own, isReadOnly: true } : findLogin("Codex", env, KEYS, {});
  if (login.key === ACCESS_TOKEN) return { login, keys: {}, token: pickVariables(env, [ACCESS_TOKEN]) };
  return { login, keys: pickVariables({ CODEX_API_KEY: login.key && env[login.key] }, KEYS) };
}

function awsLogin(provider: unknown, env: Environment): CloudLogin {
  return cloudLogin("aws", env, asString(asObject(asObject(provider).aws).region));
}

/** Undefined unless the key is all that Codex sends. A profile in the provider's table outranks it. */
function bedrockByKey(name: string, stated: JsonObject, env: Environment): Provider | undefined {
  const { aws, base_url, ...more } = stated;
  const { region: own, ...signing } = asObject(aws);
  const [key, region] = [env[BEDROCK_KEY], asString(own) ?? regionVariable(env)];
  if (!key || !region || Object.keys({ ...more, ...signing }).length > 0 || !hasUsualAwsHosts(env)) return undefined;
  return { url: asString(base_url) ?? `https://${BEDROCK[name]?.(region)}/openai/v1`, keys: { [BEDROCK_KEY]: key } };
}

function tokenCommand(provider: string, auth: JsonObject, env: Environment): KeySource {
  const argv = asStrings([auth.command, auth.args].flat());
  const title = `The auth command of the provider "${provider}"`;
  return keyFromCommand({ title, argv, cwd: asString(auth.cwd), lifeMs: asNumber(auth.refresh_interval_ms) }, env);
}

function providerAt(env: Environment): JsonObject {
  // Other programs send OPENAI_API_KEY there, so it is the one for that host.
  const key = KEYS.findLast((name) => env[name]);
  return { name: "own", base_url: env.OPENAI_BASE_URL, wire_api: "responses", ...(key && { env_key: key }) };
}

/** The trial's config is a file that its commands can read, so a token or header that is written out goes by variable. */
function withSecretsInVariables(stated: JsonObject): { provider: JsonObject; literals: Record<string, string> } {
  const { experimental_bearer_token: token, http_headers: written, ...provider } = stated;
  const literals: Record<string, string> = {};
  const headers: JsonObject = {};
  for (const [index, [header, value]] of Object.entries(asObject(written)).entries()) {
    headers[header] = HEADER_VARIABLE + index;
    literals[HEADER_VARIABLE + index] = String(value);
  }
  if (written) provider.env_http_headers = { ...headers, ...asObject(provider.env_http_headers) };
  if (typeof token === "string" && !provider.env_key) {
    provider.env_key = TOKEN_VARIABLE;
    literals[TOKEN_VARIABLE] = token;
  }
  return { provider, literals };
}

/** The parameters of its address that hold a key, each with a name for the relay. */
function secretQuery({ query_params }: JsonObject): { parameter: string; variable: string; value: string }[] {
  return Object.entries(asObject(query_params))
    .filter(([parameter, value]) => secretsInData(value, parameter).length > 0)
    .map(([parameter, value], index) => ({ parameter, variable: QUERY_VARIABLE + index, value: String(value) }));
}
