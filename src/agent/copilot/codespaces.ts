// A codespace sets GITHUB_TOKEN by itself, and Copilot CLI ranks that token below a stored login.
import { join } from "node:path";
import { UserError } from "../../core/errors.js";
import { asObject, tryParseJson } from "../../core/json.js";
import { isFile } from "../../system/files.js";
import type { Environment } from "../../system/process.js";
import { pickVariables } from "../../system/programs.js";
import type { AgentSetting } from "../agent.js";
import { inspect } from "../inspect.js";
import { HOSTS, tokenVariable } from "./github.js";
import { copilotFolder } from "./provider.js";

const OF_CODESPACE = "ghu_";
/** With these it finds a login in the keyring, whose account the token must not stand in for. */
const KEYRING = ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"];
const REQUEST = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "auth.getStatus", params: {} });

/**
 * Only the login's file says whether there is a login, and that is not ours to read. So Copilot CLI is asked, which
 * calls no model and gives no token. Throws a `UserError` if it does not say.
 */
export async function prefersStoredLogin(
  program: string,
  setting: AgentSetting,
  variables: Environment,
): Promise<boolean> {
  const { env } = setting;
  const file = join(copilotFolder(env), "config.json");
  const isOfCodespace =
    env.CODESPACES === "true" && tokenVariable(env) === "GITHUB_TOKEN" && env.GITHUB_TOKEN?.startsWith(OF_CODESPACE);
  if (!isOfCodespace || !isFile(file)) return false;

  const { stdout } = await inspect(
    setting,
    [program, "--server", "--stdio"],
    {
      ...variables,
      ...pickVariables(env, ["CODESPACES", "GITHUB_TOKEN", ...HOSTS, ...KEYRING]),
      COPILOT_PLUGIN_DIR_ONLY: "true",
    },
    {
      input: `Content-Length: ${REQUEST.length}\r\n\r\n${REQUEST}`,
      answer: /"id":1,.*\}\}/,
      links: { ".copilot/config.json": file },
    },
  );
  const messages = stdout.split(/Content-Length: \d+/).map((text) => asObject(tryParseJson(text)));
  const { authType } = asObject(messages.find(({ id }) => id === 1)?.result);
  if (authType !== undefined) return authType === "user";
  throw new UserError({
    code: "no-login",
    message: "Copilot CLI did not say whether it would use your stored login or this codespace's GITHUB_TOKEN.",
    fix: "Unset GITHUB_TOKEN to use the login, or set COPILOT_GITHUB_TOKEN to the token that is to be billed.",
  });
}
