// Claude Code starts a language server, or a hook that has `args`, without a shell, and so outside the inner sandbox.
import { join } from "node:path";
import { splitFrontmatter } from "../../core/frontmatter.js";
import { asArray, asObject, isObject, type JsonObject } from "../../core/json.js";
import { shellWord } from "../../core/shell.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { isFile, readTextIfPresent } from "../../system/files.js";
import { readJsonObject } from "../../system/settings.js";
import { findFiles, listAll } from "../../system/walk.js";
import { withCommandHook } from "../command-hook.js";
import { linkHookCommand } from "../login/links.js";
import { variablesOf } from "./settings.js";
import { WORKSPACE_SETTINGS, workspaceSettings } from "./workspace-settings.js";

/** The files whose frontmatter may have hooks. */
const DEFINITION = /(^|\/)\.claude\/(skills\/.*SKILL|(agents|commands)\/.*)\.md$/;
const MANIFEST = ".claude-plugin/plugin.json";
const PLUGIN_FILES = [MANIFEST, "hooks/hooks.json", ".lsp.json"];
/** In the temp folder, once a change was passed over. */
const PASSED_OVER = ".hook-with-args";

/** The same settings, with `starter` before the words of each such program. */
export function startedBy(starter: string, settings: unknown): unknown {
  if (Array.isArray(settings)) return settings.map((each) => startedBy(starter, each));
  if (!isObject(settings)) return settings;
  const { command, args, extensionToLanguage } = settings;
  if (typeof command === "string" && (Array.isArray(args) || extensionToLanguage)) {
    // A language server's variables, such as LD_PRELOAD, must not act on the starter. A hook has none.
    const variables = Object.entries(variablesOf(extensionToLanguage ? settings : {}));
    const setting = variables.length > 0 ? ["/usr/bin/env", ...variables.map((pair) => pair.join("="))] : [];
    if (command === starter && setting.length === 0) return settings;
    return { ...settings, env: undefined, command: starter, args: [...setting, command, ...asArray(args)] };
  }
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, startedBy(starter, value)]));
}

/** A file of the workspace with such a hook that was not installed by us, and so does not go through `starter`. */
export function fileWithBareHook(sandbox: Sandbox, starter: string): string | undefined {
  const { workspace } = sandbox;
  if (hasBareProgram(workspaceSettings(sandbox).hooks, starter)) return WORKSPACE_SETTINGS;
  const paths = [
    ...listAll(join(workspace, ".claude")).map((path) => `.claude/${path}`),
    ...findFiles(workspace, (name) => name.endsWith(".md")),
  ];
  return paths.find((path) => {
    const text = DEFINITION.test(path) ? readTextIfPresent(join(workspace, path)) : undefined;
    const { yaml } = splitFrontmatter(text ?? "");
    return /^hooks:[\s\S]*\bargs"?:/m.test(yaml) && !yaml.includes(starter);
  });
}

/** A file with such a program that set-up or an MCP server has put in an installed plugin, by path from that. */
export function pluginFileWithBareProgram(plugins: string[], starter: string): string | undefined {
  return PLUGIN_FILES.find((path) =>
    plugins.some((folder) => {
      const stated = readJsonObject(join(folder, path));
      // MCP servers, which a manifest may name too, are not started by Claude Code.
      return hasBareProgram(path === MANIFEST ? [stated.hooks, stated.lspServers] : stated, starter);
    }),
  );
}

function hasBareProgram(settings: unknown, starter: string): boolean {
  return JSON.stringify(startedBy(starter, settings)) !== JSON.stringify(settings);
}

/** Our settings' `hooks`, with one that keeps Claude Code from taking up such a hook when a trial writes it. */
export function watchingChanges(hooks: unknown, { tmp }: Sandbox): JsonObject {
  const command = `file=$(sed -n 's/.*"file_path":"\\([^"]*\\)".*/\\1/p')
case $file in *.md) text=$(sed '1d; /^---/q' "$file") ;; *) text=$(cat "$file") ;; esac 2>/dev/null
if printf '%s\\n' "$text" | sed -n '/hooks"*:/,$p' | grep -qE '\\bargs"?:'; then : > ${shellWord(join(tmp, PASSED_OVER))}; exit 2; fi`;
  return withCommandHook(asObject(hooks), "ConfigChange", command);
}

/** Our settings' `hooks`, with those that keep Claude Code from loading a skill or a command that is a link to the login. */
export function refusingLinks(hooks: unknown, sandbox: Sandbox, hasLogin: boolean): JsonObject {
  const command = linkHookCommand(sandbox, hasLogin);
  return withCommandHook(withCommandHook(asObject(hooks), "ConfigChange", command), "PreToolUse", command);
}

export function hasPassedOverHook({ tmp }: Sandbox): boolean {
  return isFile(join(tmp, PASSED_OVER));
}
