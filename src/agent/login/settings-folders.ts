// An MCP server is already running when an agent's settings are checked, and could change them before the agent reads them.
import { lstatSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../../sandbox/sandbox.js";
import type { Agent } from "../agent.js";
import { refusesExposure } from "./exposure.js";

/** Where each agent finds settings that name a program, by path from the fresh HOME. The workspace stays as the case has it. */
const FOLDERS: Record<string, string[]> = {
  codex: [".codex"],
  gemini: [".gemini"],
  opencode: [".config/opencode", ".opencode"],
  copilot: [".copilot"],
};

/** Readies and gives those that a server must not change. There are none unless the agent holds a login. */
export function readySettingsFolders(agent: Agent, sandbox: Sandbox): string[] {
  if (process.platform !== "linux" || !refusesExposure(sandbox) || !agent.holdsLogin?.(sandbox)) return [];
  const [product = ""] = agent.profile.name.split(":");
  // A folder must exist to be closed, and OpenCode downloads a package into each of its own that it can write.
  const spare = join(sandbox.home, ".opencode");
  if (product === "opencode" && !lstatSync(spare, { throwIfNoEntry: false })) mkdirSync(spare, 0o555);
  return (FOLDERS[product] ?? []).map((path) => join(sandbox.home, path));
}
