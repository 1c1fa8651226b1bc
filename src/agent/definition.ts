import { join } from "node:path";
import { toolsIn } from "../core/event.js";
import type { Hash } from "../core/hash.js";
import { asString, type JsonObject, tryParseJson } from "../core/json.js";
import { mcpToolName, parseMcpName } from "../core/mcp.js";
import { memo } from "../core/memo.js";
import { shellWord } from "../core/shell.js";
import type { TargetKind } from "../core/target.js";
import { forbidsImplicitUse } from "../core/target.js";
import { slug } from "../core/text.js";
import type { Install, World } from "../core/world.js";
import { definitionKey, INSTALLED } from "../core/world.js";
import { type HookHandler, type HookSet, readHookSet } from "../hooks/protocol.js";
import type { OfferedServer } from "../mcp/access.js";
import { plainServerName } from "../mcp/access.js";
import type { BlobStore } from "../store/blobs.js";
import { decodeText, isFile } from "../system/files.js";
import { type MarkdownFile, parseMarkdown } from "../target/frontmatter.js";
import { coversTool } from "./allowed-tools.js";

/** What an installed target says, so that an adapter can write it in its agent's own form. */
export interface Definition {
  kind: TargetKind;
  name: string;
  /** The name in its frontmatter, which is what most agents call it. */
  statedName: string;
  description: string;
  body: string;
  frontmatter: JsonObject;
  /** The name of its plugin. */
  plugin?: string;
  /** Where that is. */
  pluginRoot?: string;
  hooks?: HookSet;
  /** Its `agents/openai.yaml` keeps Codex from choosing it. */
  isExplicitOnly: boolean;
  /** Its `paths` are taken out, so that it is on offer. */
  isMadeReachable?: boolean;
}

const PLUGIN_ROOT = /\$\{(CLAUDE|CURSOR)_PLUGIN_ROOT\}/g;

/** By tree. Every trial of a plugin has the same hundred. */
const PARSED = new WeakMap<BlobStore, Map<Hash, Promise<MarkdownFile>>>();

/** One for each install, in the same order. */
export function readDefinitions(
  { installs, plugins }: World,
  blobs: BlobStore,
  workspace: string,
): Promise<Definition[]> {
  const read = async ({ kind, name, tree, plugin }: Install): Promise<Definition> => {
    const files = blobs.readTree(tree);
    const textAt = (path: string): string => {
      const entry = files.get(path);
      return entry?.kind === "file" ? decodeText(blobs.read(entry.hash)) : "";
    };
    const text = textAt(definitionKey(kind));
    const { frontmatter, body } = await memo(
      memo(PARSED, blobs, () => new Map()),
      tree,
      () => parseMarkdown(text, name),
    );
    const dir = plugins.find((one) => one.name === plugin)?.dir;
    const pluginRoot = dir === undefined ? undefined : join(workspace, INSTALLED, dir);
    return {
      kind,
      name,
      statedName: (kind !== "command" && asString(frontmatter.name)?.trim()) || name,
      description: asString(frontmatter.description)?.trim() ?? "",
      body: withPluginRoot(body, pluginRoot),
      frontmatter,
      plugin,
      pluginRoot,
      hooks: kind === "hook" ? readHookSet(tryParseJson(text)) : undefined,
      isExplicitOnly: forbidsImplicitUse(textAt("agents/openai.yaml")),
    };
  };
  return Promise.all(installs.map(read));
}

export function withPluginRoot(text: string, pluginRoot: string | undefined): string {
  return pluginRoot ? text.replace(PLUGIN_ROOT, () => pluginRoot) : text;
}

/** The one that a name means, which may have its plugin's before it. */
export function named(name: unknown, definitions: Definition[]): Definition | undefined {
  return definitions.find(({ plugin, ...own }) =>
    [own.name, own.statedName].some((plain) => name === plain || name === `${plugin}:${plain}`),
  );
}

/** For an agent that has no commands: each as a skill's file, by path from `folder`. A skill of the same name stays. */
export function commandsAsSkills(definitions: Definition[], folder: string): [path: string, text: string][] {
  const taken = ofKind("skill", definitions).map(({ statedName }) => statedName);
  return ofKind("command", definitions)
    .filter((command) => command === definitions[0] || !taken.includes(command.name))
    .map(({ name, description, body }) => [
      `${folder}/${slug(name)}/SKILL.md`,
      markdownWith({ name, description: description || name }, body),
    ]);
}

export function ofKind(kind: TargetKind, definitions: Definition[]): Definition[] {
  return definitions.filter((each) => each.kind === kind);
}

/** The tools that a subagent is limited to, or undefined if it inherits them all. */
export function toolsOf({ frontmatter: { tools } }: Definition): string[] | undefined {
  if (typeof tools !== "string" && !Array.isArray(tools)) return undefined;
  return toolsIn(tools);
}

/** A Markdown file whose frontmatter is JSON values, which are YAML too. */
export function markdownWith(frontmatter: JsonObject, body: string): string {
  const lines = Object.entries(frontmatter).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}: ${JSON.stringify(value)}\n`,
  );
  return `---\n${lines.join("")}---\n${body}`;
}

/** No agent starts a subagent but through its model, so the model is asked to. */
export function delegation(subagent: string, task: string): string {
  return `Use the ${subagent} subagent for the task below. Give it the task word for word, and reply with its answer in full.\n\n${task}`;
}

/** The variables by which hooks and scripts find the project and their plugin. */
export function rootVariables(workspace: string, pluginRoot: string | undefined): Record<string, string> {
  const plugin = pluginRoot && { CLAUDE_PLUGIN_ROOT: pluginRoot, CURSOR_PLUGIN_ROOT: pluginRoot };
  return { CLAUDE_PROJECT_DIR: workspace, CURSOR_PROJECT_DIR: workspace, ...plugin };
}

/** A handler's command as a line that works from any folder and environment. A Cursor plugin names its scripts from itself. */
export function hookLine({ command }: HookHandler, { pluginRoot, hooks }: Definition, workspace: string): string {
  const variables = Object.entries(rootVariables(workspace, pluginRoot)).map(
    ([name, value]) => `${name}=${shellWord(value)}`,
  );
  const anchor = (word: string): string =>
    pluginRoot && isFile(join(pluginRoot, word)) ? shellWord(join(pluginRoot, word)) : word;
  const line = hooks?.protocol === "cursor" ? command.replace(/(?<=^|\s)[\w.-]+\/[\w./-]+(?=\s|$)/g, anchor) : command;
  return `cd ${shellWord(workspace)} && export ${variables.join(" ")} || exit 1\n${line}`;
}

/** The `hooks` object of a file in Claude Code's protocol, for another agent that reads it. */
export function portableHooks(definitions: Definition[], workspace: string): Record<string, JsonObject[]> {
  const events: Record<string, JsonObject[]> = {};
  for (const definition of definitions) {
    for (const handler of definition.hooks?.handlers ?? []) {
      const hook = { ...handler.source, args: undefined, command: hookLine(handler, definition, workspace) };
      events[handler.event] = [
        ...(events[handler.event] ?? []),
        { matcher: handler.matcher || undefined, hooks: [hook] },
      ];
    }
  }
  return events;
}

export function withSkillFolder(text: string, folder: string): string {
  return text.replace(/\$\{CLAUDE_SKILL_DIR\}/g, () => folder);
}

/** As `toolsOf`, with each MCP tool under the agent's own name for it. */
export function ownTools(
  subagent: Definition,
  servers: OfferedServer[],
  spell: (server: string, tool: string) => string,
): string[] | undefined {
  return toolsOf(subagent)?.flatMap((rule) => {
    if (!parseMcpName(rule)) return rule;
    return servers.flatMap(({ name, statedName = name, tools }) =>
      tools
        .filter((tool) => coversTool(rule, mcpToolName(statedName, tool.name)))
        .map((tool) => spell(plainServerName(name), tool.name)),
    );
  });
}

export function fullName({ plugin, statedName }: Definition): string {
  return plugin ? `${plugin}:${statedName}` : statedName;
}
