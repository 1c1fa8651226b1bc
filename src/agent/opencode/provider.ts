import { join } from "node:path";
import { asObject, asString, asStrings, type JsonObject } from "../../core/json.js";
import { mapStrings } from "../../core/secrets.js";
import { isFile } from "../../system/files.js";
import type { Environment } from "../../system/process.js";
import { pickVariables } from "../../system/programs.js";
import type { AgentSetting } from "../agent.js";
import { findLogin, type Login, ownEndpoint } from "../headless/login.js";
import { type Cloud, cloudLogin } from "../login/cloud.js";
import { refuseAccount } from "./accounts.js";
import { type OpenCodeConfig, readConfig, type StatedEntry, withVariables } from "./config.js";
import { foldersOf, type Version } from "./config-files.js";
import { configWith, mergeEntries, variablesIn, withSecretsInVariables } from "./entry.js";
import { candidateProviders } from "./no-model.js";
import type { OpenCodeQuestions } from "./questions.js";
import { COMMON_KEYS, keysIn, variablesOf } from "./variables.js";

/** Where a provider is when the config does not say. */
const USUAL_URLS: Record<string, string> = {
  anthropic: "https://api.anthropic.com/v1",
  openai: "https://api.openai.com/v1",
  google: "https://generativelanguage.googleapis.com/v1beta",
  openrouter: "https://openrouter.ai/api/v1",
};
const URL_VARIABLES: Record<string, string> = { anthropic: "ANTHROPIC_BASE_URL", openai: "OPENAI_BASE_URL" };
const CLOUDS: Record<string, Cloud> = {
  "amazon-bedrock": "aws",
  "google-vertex": "google",
  "google-vertex-anthropic": "google",
};
const INLINE_LOGIN = "OPENCODE_AUTH_CONTENT";
const COMPATIBLE = "compatible";

export interface Provision {
  /** As `<provider>/<id>`. */
  model: string | null;
  /** What its config must say of providers, with a relay's address if one is given. */
  config(relay?: string): JsonObject;
  /** Set where the address is from this variable. */
  urlVariable?: string;
  env: Environment;
  /** The variables that its commands must not get. */
  withheld: string[];
  login: Login;
}

/** The provision that is chosen, and all that the user has set up beside it. */
export interface Choice extends Provision {
  notes: string[];
  user: OpenCodeConfig & { withAccount: string[] };
}

/** Of the user's config only the model carries over, with the entry that says where its provider is. */
export async function findProvider({ model, env, root }: AgentSetting, ask: OpenCodeQuestions): Promise<Choice> {
  const withAccount = await ask.providersWithAccount();
  const stated = readConfig(env, root, ask.version);
  const config = (await ask.withConsole?.(stated)) ?? stated;
  const named = model ?? config.model;
  const { recent, entries } = config;
  const user = { ...config, withAccount };
  const provide = async (chosen: string | null): Promise<Choice> => ({
    ...(await provisionFor(chosen, user, env, ask)),
    notes: [],
    user,
  });
  // Only the list that the user's OpenCode goes by can show that a model is retired.
  const modelsOf = config.mayHavePlugIns || env.OPENCODE_MODELS_URL ? undefined : ask.modelsOf;
  if (named || recent.length < 2 || !modelsOf) return provide(named ?? recent[0] ?? null);
  // As OpenCode does, pass over the recent models that are retired. If all are, the trial says so of the latest.
  const notes: string[] = [];
  for (const each of recent) {
    const provision = await provide(each);
    if (!(await isRetired(provision, entries, modelsOf))) return { ...provision, notes };
    notes.push(`OpenCode no longer offers ${each}, so the model that you chose before it is used.`);
  }
  return provide(recent[0] ?? null);
}

/** False for a provider that has neither a model nor an entry, since it may have a login that a trial lacks. */
async function isRetired(
  { model, env, login, config }: Provision,
  entries: StatedEntry[],
  modelsOf: Required<OpenCodeQuestions>["modelsOf"],
): Promise<boolean> {
  const [, provider = "", id = ""] = partsOf(model);
  const variables = { ...login.cloud?.env, ...env, OPENCODE_CONFIG_CONTENT: JSON.stringify(config()) };
  const offered = await modelsOf(provider, variables, { ...login.links, ...login.cloud?.links });
  return !offered.includes(id) && (offered.length > 0 || entries.some(({ name }) => name === provider));
}

async function provisionFor(
  named: string | null,
  config: Choice["user"],
  env: Environment,
  ask: OpenCodeQuestions,
): Promise<Provision> {
  const { dataFolder } = foldersOf(env);
  const { version } = ask;
  const entriesOf = (name: string): StatedEntry[] => config.entries.filter((each) => each.name === name);
  const links = version === 1 ? storedLogin(env, dataFolder) : undefined;
  const candidates = named ? [] : await candidateProviders(config, env, links !== undefined, ask);
  const model = named && qualify(named, env, entriesOf("openai").length > 0);
  const [, name = (candidates.length === 1 && candidates[0]) || "", id = "", variant] = partsOf(model);
  const billed = partsOf(named)[1] ?? name;
  if (config.withAccount.includes(billed)) refuseAccount(billed);

  const layers = entriesOf(name);
  const merged = mergeEntries((await ask.inOwnForm?.(layers)) ?? layers, version, id, variant);
  const { entry, literals, forms } = withSecretsInVariables(merged ?? localServer(name, id, env, version));
  const { baseURL, apiKey = asObject(entry?.options).authToken, region, location } = asObject(entry?.options);
  const ofModel = asObject(entry?.models)[id];
  const usual = variablesOf(name);
  const known = model
    ? [...variablesIn(apiKey), ...asStrings(entry?.env), ...(version === 2 && entry?.env ? [] : [usual.key])]
    : candidates.map((each) => variablesOf(each).key);
  // Version 2 takes the first variable that its list of providers names, even over the entry's key.
  const mustAsk = version === 2 && name !== COMPATIBLE && !entry?.env && keysIn(env).some((key) => key !== known[0]);
  const keys = [...asStrings([mustAsk && (await ask.keyAmong(keysIn(env), name))]), ...known];
  const inline = links ? [INLINE_LOGIN] : [];
  const given = { ...pickVariables(env, [...keys, ...variablesIn(entry), ...inline]), ...literals };
  const secrets = Object.keys(given).filter((variable) => !variablesIn(baseURL).includes(variable));
  const sent = [...keys, ...Object.keys(forms)].filter((each) => secrets.includes(each));

  const ownUrl = typeof baseURL === "string" ? withVariables(baseURL, env) : undefined;
  const hasOwnApi = Boolean(entry?.api ?? asObject(asObject(ofModel).provider).api);
  const urlOfVariable = (!ownUrl && !hasOwnApi && env[URL_VARIABLES[name] ?? ""]) || undefined;
  const knownUrl = ownUrl ?? urlOfVariable ?? (hasOwnApi ? undefined : USUAL_URLS[name]);
  const byKey = findLogin("OpenCode", env, keys, {});
  const hasLiteralKey = variablesIn(apiKey).some((variable) => variable in literals);
  const cloud = CLOUDS[name] && cloudLogin(CLOUDS[name], env, asString(region ?? location));
  const hasKey =
    name !== "" && !cloud && !layers.some((each) => each.isManaged) && (byKey.key !== undefined || hasLiteralKey);
  // A stored login outranks a variable, and can bring a company's config with another address.
  const isSettled = name === COMPATIBLE || Boolean(ownUrl && variablesIn(apiKey).some((each) => given[each]));
  const mayOutrank = links && !isSettled && (!hasKey || env[INLINE_LOGIN] || (await ask.mayHaveLogin?.(name, links)));
  const stored = mayOutrank ? links : undefined;
  const canRelay = hasKey && !stored;
  // These have code of their own in OpenCode, which may take the key to further hosts.
  const isPlain = usual.others.length === 0 && !name.startsWith("github-");
  const filled = mapStrings(entry, (text) => withVariables(text, env));
  const keyless = configWith(name, { ...filled, options: { apiKey: "none" } }, version);
  const listed = !knownUrl && canRelay && isPlain && id ? await ask.addressOf(name, id, keyless) : undefined;
  // It fills such a place from variables.
  const url = knownUrl ?? (listed?.includes("${") ? undefined : listed);
  const found = cloud || (!byKey.key && (ownUrl || hasLiteralKey)) ? ownEndpoint(url ?? name) : byKey;
  const billing = byKey.key || cloud ? `your OpenCode login, or else ${found.billing}` : "your OpenCode login";
  return {
    model,
    // Version 2 does not read an address from a variable, and would send a gateway's key to the usual host.
    config(address = urlOfVariable) {
      const own = address ? { ...entry, options: { ...asObject(entry?.options), baseURL: address } } : entry;
      return { ...(name !== COMPATIBLE && config.limits), ...(own && configWith(name, own, version)) };
    },
    urlVariable: urlOfVariable && URL_VARIABLES[name],
    withheld: [...COMMON_KEYS, ...secrets, "OPENCODE_CONFIG_CONTENT"],
    env: {
      // The config says all about the provider, so no list of models need be fetched.
      OPENCODE_DISABLE_MODELS_FETCH: ofModel === undefined ? undefined : "1",
      // It has no use for the keys of other providers.
      ...Object.fromEntries(COMMON_KEYS.map((key) => [key, undefined])),
      ...pickVariables(env, usual.others),
      ...given,
      // It puts a value in the text of its config as it is.
      ...mapStrings(literals, (text) => JSON.stringify(text).slice(1, -1)),
    },
    login: {
      ...(stored ? { isFound: true, billing, links: stored } : found),
      secrets,
      provider: url && canRelay ? { url, keys: pickVariables(given, sent), forms } : undefined,
      cloud,
    },
  };
}

/** The links that give a trial the stored logins. Undefined if there are none. */
function storedLogin(env: Environment, dataFolder: string): Login["links"] | undefined {
  if (env[INLINE_LOGIN]) return {};
  const file = join(dataFolder, "auth.json");
  return isFile(file) ? { ".local/share/opencode/auth.json": file } : undefined;
}

/** From index 1: the provider, the id and the variant of `<provider>/<id>#<variant>`. */
export function partsOf(model: string | null): (string | undefined)[] {
  return /^(.*?)\/([^#]*)#?(.+)?$/.exec(model ?? "") ?? [];
}

/**
 * OpenCode's `openai` speaks only OpenAI's newest API, so a server at OPENAI_BASE_URL gets a provider of its own,
 * unless the config has its own word on `openai`.
 */
function qualify(model: string, env: Environment, isOpenAiSetUp: boolean): string {
  if (env.OPENAI_BASE_URL && !isOpenAiSetUp)
    return /^(?!openai\/).*\//.test(model) ? model : `${COMPATIBLE}/${model.replace(/^openai\//, "")}`;
  return model.includes("/") ? model : `${model.startsWith("claude") ? "anthropic" : "openai"}/${model}`;
}

function localServer(name: string, id: string, env: Environment, version: Version): JsonObject | undefined {
  if (name !== COMPATIBLE) return undefined;
  const options = { baseURL: env.OPENAI_BASE_URL, apiKey: env.OPENAI_API_KEY && "{env:OPENAI_API_KEY}" };
  const code =
    version === 1 ? { npm: "@ai-sdk/openai-compatible" } : { package: "@opencode/ai/providers/openai-compatible" };
  return { ...code, options, models: { [id]: {} } };
}
