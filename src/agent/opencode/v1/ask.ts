import { join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { UserError } from "../../../core/errors.js";
import { asObject, asString, tryParseJson } from "../../../core/json.js";
import { oneLine } from "../../../core/text.js";
import { isFile } from "../../../system/files.js";
import type { Environment, Finished } from "../../../system/process.js";
import type { AgentSetting } from "../../agent.js";
import { userFolder } from "../../headless/login.js";
import { inspect } from "../../inspect.js";
import { providersWithAccount } from "../accounts.js";
import type { OpenCodeQuestions } from "../questions.js";
import { QUIET } from "../variables.js";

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

export function questionsTo(program: string, setting: AgentSetting): OpenCodeQuestions {
  function start(args: string[], variables: Environment, files = {}, links = {}): Promise<Finished> {
    const given = { files: { ...NOTHING_TO_INSTALL, ...files }, links };
    return inspect(setting, [program, ...args, "--pure"], { ...QUIET, ...variables }, given);
  }
  const ask = async (...given: Parameters<typeof start>): Promise<string> =>
    stripVTControlCharacters((await start(...given)).stdout);
  return {
    version: 1,
    providersWithAccount: () => providersWithAccount(program, 1, setting),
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
    async modelsOf(provider, variables, links) {
      // The user's OpenCode goes by the list that it last fetched, and not by the one that it is built with.
      const { OPENCODE_MODELS_PATH: own, XDG_CACHE_HOME: cache } = setting.env;
      const fetched = own ? resolve(own) : join(userFolder(cache, ".cache"), "opencode/models.json");
      const list = { OPENCODE_MODELS_PATH: isFile(fetched) ? fetched : undefined, OPENCODE_DISABLE_MODELS_FETCH: "1" };
      const { stdout, stderr, code } = await start(["models"], { ...variables, ...list }, {}, links);
      if (code !== 0) {
        throw new UserError({
          code: "no-agent",
          message: `OpenCode did not say which models it offers: ${oneLine(stripVTControlCharacters(stderr))}`,
          fix: "Pass --model <provider>/<id>.",
        });
      }
      return stdout
        .split(/\r?\n/)
        .flatMap((line) => (line.startsWith(`${provider}/`) ? line.slice(provider.length + 1) : []));
    },
    async addressOf(provider, id, config) {
      const said = await ask(["models", provider, "--verbose"], { OPENCODE_CONFIG_CONTENT: JSON.stringify(config) });
      const models = (said.match(/^\{$.*?^\}$/gms) ?? []).map((text) => asObject(tryParseJson(text)));
      const { url, npm } = asObject(models.find((model) => model.id === id)?.api);
      return asString(url) || PACKAGE_URLS[String(npm)];
    },
  };
}
