import { asArray, asObject, asString, type JsonObject, tryParseJson } from "../../../core/json.js";
import type { Environment } from "../../../system/process.js";
import type { AgentSetting } from "../../agent.js";
import { inspect } from "../../inspect.js";
import type { OpenCodeQuestions } from "../questions.js";
import { QUIET } from "../variables.js";
import type { BridgeRequest } from "./protocol.js";

/** `command` starts the bridge. */
export function questionsTo(command: string[], setting: AgentSetting): OpenCodeQuestions {
  async function list(get: string, variables: Environment): Promise<JsonObject[]> {
    const request: BridgeRequest = { get };
    const env = { ...QUIET, OPENCODE_DISABLE_PROJECT_CONFIG: "1", ...variables };
    const { stdout } = await inspect(setting, command, env, { input: JSON.stringify(request) });
    return asArray(asObject(tryParseJson(stdout)).data).map(asObject);
  }
  return {
    version: 2,
    async keyAmong(names, provider) {
      if (names.length === 0) return undefined;
      const providers = await list("integration", Object.fromEntries(names.map((name) => [name, "none"])));
      const [first] = providers.filter(({ id }) => id === provider).flatMap((each) => asArray(each.connections));
      return asString(asObject(first).name);
    },
    async addressOf(provider, id, config) {
      const models = await list("model", { OPENCODE_CONFIG_CONTENT: JSON.stringify(config) });
      const model = models.find((each) => each.providerID === provider && each.id === id);
      return asString(asObject(model?.settings).baseURL);
    },
  };
}
