// The entries of `allowed_tools`, which are written as Claude Code's permission rules.

import { resolve } from "node:path";
import { toolKey } from "../core/event.js";
import { matchesGlob } from "../core/glob.js";
import { asString, type JsonObject } from "../core/json.js";
import { isSameServer, parseMcpName } from "../core/mcp.js";
import { fitsPath, fitsPattern, simpleCommands } from "../hooks/condition.js";
import { isInside, relativePosix, toPosix } from "../system/paths.js";

/** `Bash(git:*)` is a rule about the tool `Bash`. */
export function toolOf(rule: string): string {
  return rule.replace(/\(.*$/s, "");
}

/** What both the rules and one more allow, as for a subagent that has tools of its own. */
export function narrowedBy(rules: string[], rule: string): string[] {
  if (rules.includes(rule) || rules.includes(toolOf(rule))) return [rule];
  return rules.filter((each) => toolOf(each) === rule);
}

/** The tools whose rules may allow some calls and refuse others. Reading in the workspace is never limited. */
const LIMITED_TOOLS = ["Bash", "Write", "Edit", "WebFetch"];

/** Commands that Claude Code runs without a rule, since they only read. */
const READ_ONLY =
  /^((ls|cat|echo|pwd|head|tail|grep|wc|which|diff|stat|du|cd|true|false)|find(?!.* -(exec|ok|delete|fp|fls))|git (status|log|diff|show|blame|ls-files|rev-parse)(?!.* --output))( |$)/s;
/** What may stand before a command without changing which one it is. */
const WRAPPERS =
  /^(?:(?:timeout \d\S*|time|nice(?: -n \d+)?|nohup|stdbuf -\S+|command(?! -)|builtin|xargs(?! -)|(?:NODE_ENV|LANG|LC_\w+|TZ|NO_COLOR)=\S*)\s+)*/;
/** Quoted text, which is kept, or a redirection with its target. */
const REDIRECTION = /('[^']*'|"(?:\\.|[^"\\])*"|\\.)|\s*(?:\d|&)?(>>?|<)\s*(&[\d-]|'[^']*'|"[^"]*"|[^\s<>]+)/gs;
/** A here-document with a quoted end is plain text, also inside the `$(cat ...)` that a commit message comes in. */
const PLAIN_TEXT = /\$\(cat <<-?'(\w+)'\n.*?\n\s*\1\n\s*\)|<<-?\s*['"](\w+)['"]([^\n]*)\n.*?\n\s*\2(?=\n|$)/gs;

export interface Call {
  tool: string;
  input: JsonObject;
}

/** The tools that the rules allow only in part, as `Bash(git *)` does. */
export function limitedTools(rules: string[]): string[] {
  return LIMITED_TOOLS.filter((tool) => !isWhole(rules, tool) && patternsOf(rules, tool).length > 0);
}

/** Decides as Claude Code does. `alsoAllowed` may let a simple command through besides. */
export function allowsCall(
  rules: string[],
  { tool, input }: Call,
  workspace: string,
  alsoAllowed: (command: string) => boolean = () => false,
): boolean {
  if (isWhole(rules, tool)) return true;
  if (tool === "Bash") return allowsLine(rules, asString(input.command)?.trim() ?? "", workspace, alsoAllowed);
  if (!rules.map(toolOf).includes(tool)) return false;
  const path = asString(input.file_path ?? input.path) ?? ".";
  if (tool === "Write" || tool === "Edit") return allowsPath(rules, [tool, "Edit"], path, workspace);
  if (tool === "WebFetch") return allowsHosts(patternsOf(rules, tool), JSON.stringify(input.url ?? input.prompt ?? ""));
  const isOutside = /^(Read|Glob|Grep)$/.test(tool) && !isInside(workspace, resolve(workspace, path));
  return !isOutside || allowsPath(rules, [tool, "Read"], path, workspace);
}

export function isWhole(rules: string[], tool: string): boolean {
  return rules.includes(tool) || rules.includes(`${tool}(*)`);
}

function patternsOf(rules: string[], tool: string): string[] {
  return rules.filter((rule) => rule !== tool && toolOf(rule) === tool).map((rule) => rule.slice(tool.length + 1, -1));
}

function allowsPath(rules: string[], tools: string[], path: string, workspace: string): boolean {
  const file = resolve(workspace, path);
  const fits = (pattern: string): boolean =>
    pattern.startsWith("//")
      ? matchesGlob(pattern.slice(1), toPosix(file))
      : isInside(workspace, file) && fitsPath(pattern, relativePosix(workspace, file), workspace) === true;
  return tools.some((tool) => isWhole(rules, tool) || patternsOf(rules, tool).some(fits));
}

function allowsHosts(patterns: string[], text: string): boolean {
  const hosts = (text.match(/https?:\/\/[^\s"\\]+/g) ?? []).map((url) =>
    URL.canParse(url) ? new URL(url).hostname : "",
  );
  return hosts.every((host) => patterns.some((pattern) => fitsPattern(pattern, `domain:${host}`)));
}

/** Every command in the line must be allowed, and every file that it redirects to must be one that may be edited. */
function allowsLine(
  rules: string[],
  line: string,
  workspace: string,
  alsoAllowed: (command: string) => boolean,
): boolean {
  const patterns = patternsOf(rules, "Bash");
  if (patterns.includes(line)) return true;
  const plain = line.replace(PLAIN_TEXT, "$3");
  const unquoted = plain.replace(/("(?:\\.|[^"\\])*")|'[^']*'|\\./gs, "$1");
  if (/\$\(|`|[<>]\(/.test(unquoted)) return false;
  return simpleCommands(plain).every((whole) => {
    let mayWrite = true;
    const bare = whole.replace(REDIRECTION, (_match, quoted: string | undefined, operator: string, target: string) => {
      if (quoted) return quoted;
      const isFile = operator !== "<" && !/^(&|\/dev\/null$)/.test(target);
      if (isFile)
        mayWrite &&= !/[$~*?]/.test(target) && allowsPath(rules, ["Edit"], target.replace(/['"]/g, ""), workspace);
      return "";
    });
    const command = bare.replace(WRAPPERS, "");
    const isAllowed = patterns.some((pattern) => fitsPattern(pattern, command)) || alsoAllowed(command);
    return mayWrite && (isAllowed || (patterns.length > 0 && READ_ONLY.test(command)));
  });
}

/** What an agent's model is told, and how a refusal is known in its stream. */
export function refusalOf(tool: string): string {
  return `This use of ${tool} is not allowed here.`;
}

/** Why an agent that cannot limit these tools does not run such a case. */
export function whyUnenforced(
  agent: string,
  allowedTools: string[] | null,
  unable: string[] = LIMITED_TOOLS,
): string | undefined {
  const tool = limitedTools(allowedTools ?? []).find((name) => unable.includes(name));
  return tool && `${agent} cannot limit ${tool} to some uses, as allowed_tools asks`;
}

/** Whether a name in a list of tools means this one. `mcp__db` means all of that server's. */
export function coversTool(name: string, tool: string): boolean {
  const listed = parseMcpName(name);
  if (listed && !listed.tool) return isSameServer(listed.server, parseMcpName(tool)?.server ?? "");
  return toolKey(name) === toolKey(tool);
}
