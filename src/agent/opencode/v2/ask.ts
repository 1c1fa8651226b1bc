import { UserError } from "../../../core/errors.js";
import { asArray, asObject, asString, asStrings, isObject, type JsonObject, tryParseJson } from "../../../core/json.js";
import { oneLine } from "../../../core/text.js";
import type { Environment } from "../../../system/process.js";
import { pickVariables } from "../../../system/programs.js";
import type { AgentSetting } from "../../agent.js";
import { inspect } from "../../inspect.js";
import { providersWithAccount } from "../accounts.js";
import type { OpenCodeQuestions } from "../questions.js";
import { literalJson } from "../trial-config.js";
import { QUIET } from "../variables.js";
import { CONSOLE_KEY, withSupplied } from "./console.js";
import type { BridgeRequest } from "./protocol.js";

/** The variables with which it is always started. It would look for a project's config in every folder above its own. */
export function usualVariables(env: Environment): Environment {
  return { ...QUIET, ...pickVariables(env, ["OPENCODE_MODELS_URL"]), OPENCODE_DISABLE_PROJECT_CONFIG: "1" };
}

/** Gives one of the server's lists, as it is with these variables. */
export type Listing = (request: BridgeRequest, variables: Environment) => Promise<JsonObject[]>;

/** `command` starts the bridge. */
export function listingBy(command: string[], setting: AgentSetting): Listing {
  return async (request, variables) => {
    const env = { ...usualVariables(setting.env), ...variables };
    const { stdout, stderr } = await inspect(setting, command, env, { input: `${JSON.stringify(request)}\n` });
    const { data, message } = asObject(tryParseJson(stdout));
    if (Array.isArray(data)) return data.map(asObject);
    throw new UserError({
      code: "no-agent",
      message: `OpenCode did not say how it reaches your provider: ${oneLine(`${asString(message) ?? ""} ${stderr}`)}`,
      fix: 'See whether "opencode serve" starts.',
    });
  };
}

export function questionsTo(program: string, list: Listing, setting: AgentSetting): OpenCodeQuestions {
  return {
    version: 2,
    providersWithAccount: () => providersWithAccount(program, 2, setting),
    async withConsole(config) {
      if (!setting.env[CONSOLE_KEY]) return config;
      const documents = await list({ get: "config" }, pickVariables(setting.env, [CONSOLE_KEY]));
      return withSupplied(config, withoutFile(documents));
    },
    async inOwnForm(stated) {
      if (stated.length === 0) return [];
      const config: Record<string, JsonObject> = { provider: {}, providers: {} };
      for (const [index, { key, entry }] of stated.entries())
        config[key] = { ...config[key], [`layer-${index}`]: entry };
      // Those of a repository have not been checked yet, so none may be loaded.
      const content = literalJson({ ...config, enabled_providers: [] });
      const documents = await list({ get: "config" }, { OPENCODE_CONFIG_CONTENT: content });
      const { providers } = withoutFile(documents);
      return stated.flatMap((each, index) => {
        const entry = asObject(providers)[`layer-${index}`];
        return isObject(entry) ? { ...each, entry } : [];
      });
    },
    async keyAmong(names, provider) {
      const { methods } = (await list({ get: "integration" }, {})).find(({ id }) => id === provider) ?? {};
      return asArray(methods)
        .flatMap((method) => asStrings(asObject(method).names))
        .find((name) => names.includes(name));
    },
    async addressOf(providerID, id, config) {
      const request = { get: "model", model: { providerID, id } };
      const models = await list(request, { OPENCODE_CONFIG_CONTENT: JSON.stringify(config) });
      const model = models.find((each) => each.providerID === providerID && each.id === id);
      return asString(asObject(model?.settings).baseURL);
    },
  };
}

/** The config that came from a variable or from the Console. */
function withoutFile(documents: JsonObject[]): JsonObject {
  return asObject(documents.findLast(({ type, path }) => type === "document" && !path)?.info);
}
