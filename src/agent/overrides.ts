import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { JsonObject } from "../core/json.js";
import { shellWord } from "../core/shell.js";
import { GUARD_FOLDER } from "../sandbox/confinement.js";
import { furnishHome } from "../sandbox/home.js";
import { builtFile } from "../system/package.js";
import type { ConversationOptions } from "./agent.js";
import { withCommandHook } from "./command-hook.js";
import type { ToolTable } from "./headless/tools.js";

const PROGRAM = `${GUARD_FOLDER}/overrides.mjs`;
const RULES = `${GUARD_FOLDER}/overrides.json`;

/** The command that applies a case's overrides, or undefined if it has none. `table` has the agent's own names for tools. */
export function overrideCommand(
  { sandbox, overrides }: ConversationOptions,
  form: "claude" | "gemini" | "shell",
  table: ToolTable = {},
): string | undefined {
  if (!overrides) return undefined;
  const names = Object.fromEntries(Object.entries(table).map(([native, [ours]]) => [native, ours]));
  furnishHome(sandbox, {
    [PROGRAM]: readFileSync(builtFile("override-hook.mjs"), "utf8"),
    [RULES]: JSON.stringify({ overrides, names }),
  });
  return [process.execPath, join(sandbox.home, PROGRAM), join(sandbox.home, RULES), form].map(shellWord).join(" ");
}

/** A `hooks` object in Claude Code's protocol, with the hook that applies the overrides. */
export function withOverrideHook(hooks: JsonObject, session: ConversationOptions, table?: ToolTable): JsonObject {
  return withCommandHook(hooks, "PreToolUse", overrideCommand(session, "claude", table));
}
