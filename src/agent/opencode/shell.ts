import { join } from "node:path";
import { shellWord } from "../../core/shell.js";
import { GUARD_FOLDER } from "../../sandbox/confinement.js";
import { shellArgv } from "../../system/programs.js";
import { guardCommand } from "../guard.js";
import type { Session } from "../headless/driver.js";
import { unsetLine } from "../login/shells.js";
import { overrideCommand } from "../overrides.js";

const SCRIPT = `${GUARD_FOLDER}/bash`;

/**
 * OpenCode has no hook that is a command, so its shell drops the keys, and asks whether each command is allowed or scripted.
 * Gives that shell's path, and its file by path from the fresh HOME.
 */
export function ownShell(
  session: Session,
  rules: string[],
  keys: string[],
): { path?: string; files: Record<string, string> } {
  const { sandbox } = session;
  const override = overrideCommand(session, "shell");
  // Windows cannot start a script as the shell.
  if (!override && process.platform === "win32") return { files: {} };
  const guard = guardCommand(session, rules, "shell");
  const [shell = ""] = shellArgv("", sandbox.trustedVariables).map(shellWord);
  const guarding = guard ? `refusal=$(${guard} "$@")\n[ -n "$refusal" ] && { echo "$refusal"; exit 126; }\n` : "";
  const asking = override ? `swapped=$(${override} "$@")\n[ -n "$swapped" ] && exec ${shell} -c "$swapped"\n` : "";
  const script = `#!/bin/sh\n${unsetLine(keys, sandbox)}${guarding}${asking}exec ${shell} "$@"\n`;
  return { path: join(sandbox.home, SCRIPT), files: { [SCRIPT]: script } };
}
