// Gemini CLI's settings, as it merges them outside a trial.
import { dirname, join } from "node:path";
import { UserError } from "../../core/errors.js";
import { asObject, deepMerge, type JsonObject } from "../../core/json.js";
import { mapStrings } from "../../core/secrets.js";
import { isInside, realPath } from "../../system/paths.js";
import type { Environment } from "../../system/process.js";
import { readJsonObject } from "../../system/settings.js";
import { userFolder } from "../headless/login.js";

const SYSTEM_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/GeminiCli",
  win32: "C:\\ProgramData\\gemini-cli",
};
/** `$NAME`, `${NAME}` or `${NAME:-default}`. */
const REFERENCE = /\$(\w+)|\$\{(\w+)(?::-([^}]*))?\}/g;

export function geminiFolder(env: Environment): string {
  return join(userFolder(env.GEMINI_CLI_HOME, ""), ".gemini");
}

/** A repository's own count only where the user trusts it in Gemini CLI. */
export function readSettings(env: Environment, root: string): JsonObject {
  const system =
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM_FOLDERS[process.platform] ?? "/etc/gemini-cli", "settings.json");
  const files = [
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), "system-defaults.json"),
    join(geminiFolder(env), "settings.json"),
    ...(isTrusted(env, root) ? [join(root, ".gemini/settings.json")] : []),
    system,
  ];
  const expand = (whole: string, bare: string, braced: string, fallback: string | undefined): string =>
    env[bare ?? braced] || (fallback ?? whole);
  return mapStrings(files.map(readJsonObject).reduce(deepMerge), (text) => text.replace(REFERENCE, expand));
}

/** Those that say how the model works and is billed. A trial can read them, so a host or a header among them throws a `UserError`. */
export function choicesOf(settings: JsonObject): JsonObject {
  const { modelConfigs } = settings;
  const vertexAi = settingAt(settings, "billing.vertexAi");
  if (/"(baseUrl|headers)":/.test(JSON.stringify(modelConfigs ?? {}))) {
    throw new UserError({
      code: "bad-endpoint",
      message: "Gemini CLI's modelConfigs name a host or headers, which a trial could read.",
      fix: "Move them from your settings to GOOGLE_GEMINI_BASE_URL and GEMINI_CLI_CUSTOM_HEADERS.",
    });
  }
  return { modelConfigs, billing: vertexAi && { vertexAi } };
}

/** Gives a setting by its dotted name. */
export function settingAt(settings: JsonObject, key: string): unknown {
  return key.split(".").reduce<unknown>((at, name) => asObject(at)[name], settings);
}

/** The longest rule that covers the folder decides. */
function isTrusted(env: Environment, root: string): boolean {
  if (env.GEMINI_CLI_TRUST_WORKSPACE === "true") return true;
  const rules = readJsonObject(env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(geminiFolder(env), "trustedFolders.json"));
  const [, level] =
    Object.entries(rules)
      .sort(([one], [other]) => other.length - one.length)
      .find(([path, each]) => isInside(realPath(each === "TRUST_PARENT" ? dirname(path) : path), realPath(root))) ?? [];
  return level === "TRUST_FOLDER" || level === "TRUST_PARENT";
}
