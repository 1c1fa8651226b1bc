// Some of what Claude Code makes of its settings is known to it alone, so it is asked. That calls no model.
import { asObject, type JsonObject, tryParseJson } from "../../core/json.js";
import { PROXY_VARIABLES } from "../../sandbox/environment.js";
import type { Environment } from "../../system/process.js";
import type { AgentSetting } from "../agent.js";
import { inspect } from "../inspect.js";
import { QUICK_START, QUIET } from "./launch.js";

const STREAMS = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
/** With an administrator's login, it would try its models as it starts. Nothing listens at this proxy. */
const OFFLINE = Object.fromEntries(
  PROXY_VARIABLES.map((name) => [name, /^no/i.test(name) ? "" : "http://127.0.0.1:1"]),
);
const REQUEST = { type: "control_request", request_id: "settings", request: { subtype: "get_settings" } };

/** Its answer has each layer under `sources`, and the outcome under `applied`. It is empty if there is none. */
export type AskSettings = (userSettings?: JsonObject, variables?: Environment) => Promise<JsonObject>;

export function settingsAsker(program: string, setting: AgentSetting): AskSettings {
  return async (userSettings = {}, variables = {}) => {
    const { stdout } = await inspect(
      setting,
      [program, ...STREAMS, "--setting-sources=user", "--strict-mcp-config"],
      { ...variables, ...OFFLINE, ...QUIET, ...QUICK_START },
      { input: `${JSON.stringify(REQUEST)}\n`, files: { ".claude/settings.json": JSON.stringify(userSettings) } },
    );
    const messages = stdout.split("\n").map((line) => asObject(tryParseJson(line)));
    return asObject(asObject(messages.find(({ type }) => type === "control_response")?.response).response);
  };
}
