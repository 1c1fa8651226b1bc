// An administrator's settings. Claude Code reads them in a trial too, and nothing overrides them.
import { join } from "node:path";
import { asArray, asObject, type JsonObject } from "../../core/json.js";
import { entriesOf, isDirectory } from "../../system/files.js";
import { readJsonObject } from "../../system/settings.js";
import type { AskSettings } from "./ask-settings.js";

const FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};
const MAC_PROFILES = "/Library/Managed Preferences";

function managedFolder(): string {
  return FOLDERS[process.platform] ?? "/etc/claude-code";
}

export function managedFiles(): [main: string, ...string[]] {
  const more = join(managedFolder(), "managed-settings.d");
  return [join(managedFolder(), "managed-settings.json"), ...entriesOf(more).map(({ name }) => join(more, name))];
}

/** They may come from files, a macOS profile or the Windows registry, and Claude Code has its own rules for which count. */
export async function readManaged(ask: AskSettings): Promise<JsonObject> {
  if (process.platform !== "win32" && ![managedFolder(), MAC_PROFILES].some(isDirectory)) return {};
  const { sources } = await ask();
  if (!sources) return readJsonObject(managedFiles()[0]);
  const layers = asArray(sources).map(asObject);
  return asObject(layers.find(({ source }) => source === "policySettings")?.settings);
}
