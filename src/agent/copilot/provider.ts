// A provider of the user's own, which Copilot CLI takes from variables or from a file.
import { join } from "node:path";
import { UserError } from "../../core/errors.js";
import { asArray, asObject } from "../../core/json.js";
import type { Environment } from "../../system/process.js";
import { pickVariables, systemShellArgv } from "../../system/programs.js";
import { readJsonObject } from "../../system/settings.js";
import { type Login, ownEndpoint, userFolder } from "../headless/login.js";
import { keyFromCommand } from "../login/key-command.js";

const named = (names: string[]): string[] => names.map((name) => `COPILOT_PROVIDER_${name}`);

export const PROVIDER_KEYS = named(["API_KEY", "BEARER_TOKEN", "HEADERS"]);
export const PROVIDER_MODEL = named(["MODEL_ID", "WIRE_MODEL", "MAX_PROMPT_TOKENS", "MAX_OUTPUT_TOKENS"]);
export const PROVIDER_VARIABLES = [
  ...named(["BASE_URL", "TYPE", "WIRE_API", "AZURE_API_VERSION"]),
  ...PROVIDER_KEYS,
  ...PROVIDER_MODEL,
];

export function copilotFolder(env: Environment): string {
  return userFolder(env.COPILOT_HOME, ".copilot");
}

export function providersFile(env: Environment): string {
  return env.COPILOT_PROVIDERS_CONFIG || join(copilotFolder(env), "providers.json");
}

/** The variables that say what the file says of `<provider>/<id>`, since a relay can hold those. Undefined if it has no such model. */
export function listedProvider(model: string | null, env: Environment): Environment | undefined {
  const { providers, models } = readJsonObject(providersFile(env));
  const listed = asArray(models)
    .map(asObject)
    .find(({ provider, id }) => `${provider}/${id}` === model);
  const provider = asArray(providers)
    .map(asObject)
    .find(({ name }) => name === listed?.provider);
  if (!listed || !provider) return undefined;
  const headers = Object.entries(asObject(provider.headers)).map(([name, value]) => `${name}: ${value}`);
  const stated = {
    BASE_URL: provider.baseUrl,
    TYPE: provider.type,
    WIRE_API: provider.wireApi,
    AZURE_API_VERSION: asObject(provider.azure).apiVersion,
    API_KEY: provider.apiKey,
    API_KEY_COMMAND: provider.apiKeyCommand,
    BEARER_TOKEN: provider.bearerToken,
    HEADERS: headers.join("\n"),
    MODEL_ID: listed.modelId ?? listed.id,
    WIRE_MODEL: listed.wireModel ?? listed.id,
    MAX_PROMPT_TOKENS: listed.maxPromptTokens,
    MAX_OUTPUT_TOKENS: listed.maxOutputTokens,
  };
  return Object.fromEntries(
    Object.entries(stated).map(([name, value]) => [`COPILOT_PROVIDER_${name}`, value ? String(value) : undefined]),
  );
}

export function providerLogin(url: string, env: Environment): Login {
  const line = env.COPILOT_PROVIDER_API_KEY_COMMAND;
  if (env.COPILOT_PROVIDER_API_KEY && env.COPILOT_PROVIDER_API_KEY.length < 5) {
    throw new UserError({
      code: "bad-endpoint",
      message:
        "Copilot CLI masks its key wherever it occurs in its output, and one as short as COPILOT_PROVIDER_API_KEY would garble it.",
      fix: "Use a longer key, or none for a local server.",
    });
  }
  const command = line && {
    COPILOT_PROVIDER_API_KEY: keyFromCommand(
      { title: "COPILOT_PROVIDER_API_KEY_COMMAND", argv: systemShellArgv(line) },
      env,
    ),
  };
  // A written `\n` parts two headers too.
  const COPILOT_PROVIDER_HEADERS = env.COPILOT_PROVIDER_HEADERS?.replaceAll("\\n", "\n");
  const keys = { ...pickVariables({ ...env, COPILOT_PROVIDER_HEADERS }, PROVIDER_KEYS), ...command };
  return { ...ownEndpoint(url), provider: { url, urlVariable: "COPILOT_PROVIDER_BASE_URL", keys } };
}
