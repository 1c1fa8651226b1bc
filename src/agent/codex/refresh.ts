// Codex stores a refreshed token by putting a new file in place of its login, which a trial must not be able to do. A
// trial that refreshed would spend the user's token and lose the new one.
import { dirname, join } from "node:path";
import type { Needs } from "../../sandbox/policy.js";
import { entriesOf } from "../../system/files.js";
import { holdLock } from "../../system/lock.js";
import type { Environment } from "../../system/process.js";
import { pickVariables } from "../../system/programs.js";
import type { AgentSetting } from "../agent.js";
import { inspect } from "../inspect.js";
import { TokenKeeper } from "../login/token-keeper.js";

const SERVICE = "CODEX_REFRESH_TOKEN_URL_OVERRIDE";
/** It calls no model, and refreshes a token that is about to run out. */
const REFRESH = ["debug", "models"];
/** That command takes no profile, and leaves the login alone under a provider that has no use for it. */
const WITH_LOGIN = ["-c", "model_provider=openai"];
const LOCK = ".refreshing";
const PATIENCE_MS = 120_000;

/** With no address to refresh at, a trial goes on with its token, and reads the file again when that is due or refused. */
export const NO_REFRESH = { [SERVICE]: "none" };

/** Has Codex refresh the login in `file` outside the sandbox. It takes no lock of its own while it does. */
export function keeperOf(
  file: string,
  program: string,
  setting: AgentSetting,
  env: Environment,
  hasProfile: boolean,
): TokenKeeper {
  const variables = { ...env, ...pickVariables(setting.env, [SERVICE]), CODEX_HOME: dirname(file) };
  return new TokenKeeper(file, async () => {
    const release = await holdLock(file + LOCK, PATIENCE_MS);
    await inspect(setting, [program, ...(hasProfile ? WITH_LOGIN : []), ...REFRESH], variables).finally(release);
  });
}

/** The folder is shown with all else in it hidden, so that a running trial finds the new file. */
export function accessTo(file: string): Needs {
  const folder = dirname(file);
  const paths = entriesOf(folder).map(({ name }) => join(folder, name));
  return { readable: [folder], hidden: paths.filter((path) => path !== file && path !== file + LOCK) };
}
