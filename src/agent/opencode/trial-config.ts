// The config that gives a trial its targets, servers and tools. It is in the form of version 1, which version 2 reads too.
import { deepMerge, type JsonObject } from "../../core/json.js";
import { plainServerName } from "../../mcp/access.js";
import { narrowedBy, toolOf } from "../allowed-tools.js";
import { type Definition, ofKind, ownTools, toolsOf } from "../definition.js";
import type { Session } from "../headless/driver.js";
import { installedName } from "./subagent-names.js";

/** The permission that governs each of our tools. */
const PERMISSIONS: Record<string, string> = {
  Read: "read",
  Write: "edit",
  Edit: "edit",
  Bash: "bash",
  Glob: "glob",
  Grep: "grep",
  Task: "task",
  Skill: "skill",
  WebFetch: "webfetch",
  WebSearch: "websearch",
  AskUserQuestion: "question",
};

/** The text of the file, with `more` merged in. */
export function trialConfig(session: Session, rules: string[], more: JsonObject): string {
  const { definitions, absent, allowedTools } = session;
  const servers = session.mcp?.servers ?? [];
  const served = Object.fromEntries(servers.map(({ name }) => [`${plainServerName(name)}_*`, "allow"]));
  const byName = (kind: Definition["kind"], entry: (each: Definition) => JsonObject): JsonObject =>
    Object.fromEntries(
      ofKind(kind, definitions).map((each) => [
        kind === "agent" ? installedName(each.statedName) : each.statedName,
        entry(each),
      ]),
    );
  const replaced = ofKind("agent", definitions).filter(({ statedName }) => installedName(statedName) !== statedName);
  const hidden = Object.fromEntries(replaced.map(({ statedName }) => [statedName, "deny"]));
  const config = {
    // Or it would write this into the file.
    $schema: "https://opencode.ai/config.json",
    share: "disabled",
    snapshot: false,
    mcp: Object.fromEntries(servers.map(({ name, command }) => [plainServerName(name), { type: "local", command }])),
    permission: {
      // The guard in its shell decides on commands.
      ...(allowedTools && { ...permissionsOf(rules.map(toolOf)), ...served }),
      // Version 2 would make it in the fresh HOME, where no check sees the work.
      opencode_worktree_create: "deny",
      ...(absent && { skill: { "*": "allow", [absent]: "deny" } }),
      ...(replaced.length > 0 && rules.map(toolOf).includes("Task") && { task: { "*": "allow", ...hidden } }),
    },
    command: byName("command", ({ description, body }) => ({ description, template: body })),
    agent: byName("agent", (subagent) => {
      const own = toolsOf(subagent)?.flatMap((rule) => narrowedBy(rules, rule));
      const spelt = ownTools(subagent, servers, (server, tool) => `${server}_${tool}`) ?? [];
      const remote = spelt.filter((tool) => !toolsOf(subagent)?.includes(tool));
      return {
        mode: "subagent",
        description: subagent.description,
        prompt: subagent.body,
        permission: own && { ...permissionsOf(own), ...Object.fromEntries(remote.map((tool) => [tool, "allow"])) },
      };
    }),
  };
  return literalJson(deepMerge(config, more));
}

/** In a config's text, `{file:...}` and `{env:...}` are replaced, which must not happen in a target's. */
export function literalJson(config: JsonObject): string {
  return JSON.stringify(config).replace(/\{(?=(file|env):)/g, "\\u007b");
}

/** The last rule that matches decides. */
function permissionsOf(rules: string[]): JsonObject {
  const named = rules.map(toolOf);
  const tools = Object.entries(PERMISSIONS).flatMap(([tool, permission]) => (named.includes(tool) ? permission : []));
  const allowing = (names: string[]): JsonObject => ({
    "*": "deny",
    ...Object.fromEntries(names.map((name) => [name, "allow"])),
  });
  const patterns = rules.flatMap((rule) => /^Bash\((.*)\)$/s.exec(rule)?.[1]?.replace(/:\*$/, " *") ?? []);
  const commands = !rules.includes("Bash") && patterns;
  return { ...allowing([...tools, "external_directory", "doom_loop"]), ...(commands && { bash: allowing(commands) }) };
}
