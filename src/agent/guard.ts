import { readFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../core/shell.js";
import { AGENT_FOLDER, GUARD_FOLDER } from "../sandbox/confinement.js";
import { furnishHome } from "../sandbox/home.js";
import { builtFile } from "../system/package.js";
import { limitedTools, whyUnenforced } from "./allowed-tools.js";
import type { Session } from "./headless/driver.js";
import type { ToolTable } from "./headless/tools.js";
import type { ClosedPaths } from "./login/closed-paths.js";

const PROGRAM = `${GUARD_FOLDER}/hook.mjs`;
/** Where the guard logs the calls that it refuses on Codex, whose stream leaves them out. */
export const REFUSALS = ".refusals.jsonl";

export interface GuardRules extends ClosedPaths {
  rules: string[];
  /** Ours for each of the agent's names for its tools. */
  names: Record<string, string>;
  log?: string;
}

/** How an agent asks the guard. With `login`, it asks only whether a call would open the login. */
export type GuardForm = "codex" | "claude" | "gemini" | "shell" | "login";

/** The command of the hook that enforces the rules and closes the login, or undefined where there is no need for one. */
export function guardCommand(
  session: Session,
  rules: string[],
  form: GuardForm,
  table: ToolTable = {},
): string | undefined {
  return guardWords(session, rules, form, table)?.map(shellWord).join(" ");
}

export function guardWords(
  { sandbox, hasLogin }: Session,
  rules: string[],
  form: GuardForm,
  table: ToolTable,
): string[] | undefined {
  // Codex offers its shell and its patches whatever the rules say.
  const offersMore = form === "codex" && rules.length > 0 && !(rules.includes("Bash") && rules.includes("Write"));
  const enforces = form !== "login" && (offersMore || limitedTools(rules).length > 0);
  // Gemini CLI's file tools reach only its workspace, and a shell is guarded in its own way.
  const closes = form !== "gemini" && form !== "shell" && rules.length > 0 && hasLogin && sandbox.mode === "os";
  if (!enforces && !closes) return undefined;
  const { workspace, home } = sandbox;
  const names = Object.fromEntries(Object.entries(table).map(([native, [ours]]) => [native, ours]));
  const log = form === "codex" ? join(home, REFUSALS) : undefined;
  const closed = closes ? [...sandbox.logins, ...sandbox.loginLinks, AGENT_FOLDER] : undefined;
  const settings: GuardRules = { rules, names, workspace, home, log, closed };
  const file = `${GUARD_FOLDER}/${form}.json`;
  furnishHome(sandbox, {
    [PROGRAM]: readFileSync(builtFile("guard-hook.mjs"), "utf8"),
    [file]: JSON.stringify(settings),
  });
  return [process.execPath, join(home, PROGRAM), join(home, file), form];
}

/** The guard's command is a line for a POSIX shell. Where that does not run, an agent would let every call through. */
export function whyUnguarded(agent: string, allowedTools: string[] | null): string | undefined {
  return process.platform === "win32" ? whyUnenforced(`On Windows, ${agent}`, allowedTools) : undefined;
}
