// What only OpenCode knows of a key's way, which decides whether the relay can hold it. No question calls a model.
import { stripVTControlCharacters } from "node:util";
import { asObject, asString, type JsonObject, tryParseJson } from "../../core/json.js";
import type { Environment } from "../../system/process.js";
import type { AgentSetting } from "../agent.js";
import { inspect } from "../inspect.js";

export const QUIET = { OPENCODE_DISABLE_AUTOUPDATE: "1", OPENCODE_DISABLE_LSP_DOWNLOAD: "1" };

/** Without these it downloads its package for plug-ins in every fresh HOME, and waits for that before it loads one. */
export const NOTHING_TO_INSTALL = {
  ".config/opencode/node_modules/.keep": "",
  ".config/opencode/package-lock.json": JSON.stringify({
    packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
  }),
};

/** Where these packages go when the list of models names no address. */
const PACKAGE_URLS: Record<string, string> = {
  "@ai-sdk/cerebras": "https://api.cerebras.ai/v1",
  "@ai-sdk/groq": "https://api.groq.com/openai/v1",
  "@ai-sdk/mistral": "https://api.mistral.ai/v1",
  "@ai-sdk/togetherai": "https://api.together.xyz/v1",
  "@ai-sdk/xai": "https://api.x.ai/v1",
};

export interface OpenCodeQuestions {
  /** False only if it says that it has stored no login for the provider, and none that brings a company's config. */
  mayHaveLogin(provider: string, links: Record<string, string>): Promise<boolean>;
  /** The first of these variables that it takes for a provider's key. */
  keyAmong(names: string[]): Promise<string | undefined>;
  /** Undefined if it does not say. `entry` is the provider's in the user's config. */
  addressOf(provider: string, id: string, entry: JsonObject | undefined): Promise<string | undefined>;
}

export function questionsTo(program: string, setting: AgentSetting): OpenCodeQuestions {
  async function ask(args: string[], variables: Environment, files = {}, links = {}): Promise<string> {
    const given = { files: { ...NOTHING_TO_INSTALL, ...files }, links };
    const { stdout } = await inspect(setting, [program, ...args, "--pure"], { ...QUIET, ...variables }, given);
    return stripVTControlCharacters(stdout);
  }
  return {
    async mayHaveLogin(provider, links) {
      // It prints no secret. With no list of models, it prints each provider's id in place of its title.
      const noModels = { ".cache/opencode/models.json": "{}" };
      const said = await ask(["auth", "list"], { OPENCODE_DISABLE_MODELS_FETCH: "1" }, noModels, links);
      const logins = [...said.matchAll(/^\S+ +(\S+) (api|oauth|wellknown)$/gm)];
      const isWhole = /(\d+) credentials?$/m.exec(said)?.[1] === String(logins.length);
      return !isWhole || logins.some(([, name, type]) => name === provider || type === "wellknown");
    },
    async keyAmong(names) {
      if (names.length === 0) return undefined;
      const said = await ask(["auth", "list"], Object.fromEntries(names.map((name) => [name, "none"])));
      return names.find((name) => said.split(/\s+/).includes(name));
    },
    async addressOf(provider, id, entry) {
      const config = { provider: { [provider]: { ...entry, options: { apiKey: "none" } } } };
      const said = await ask(["models", provider, "--verbose"], { OPENCODE_CONFIG_CONTENT: JSON.stringify(config) });
      const models = (said.match(/^\{$.*?^\}$/gms) ?? []).map((text) => asObject(tryParseJson(text)));
      const { url, npm } = asObject(models.find((model) => model.id === id)?.api);
      const address = asString(url) || PACKAGE_URLS[String(npm)];
      // It fills such a place from variables.
      return address?.includes("${") ? undefined : address;
    },
  };
}
