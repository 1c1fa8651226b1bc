// The `if` of a Claude Code hook: a permission rule that the tool call must fit.
import { matchesGlob } from "../core/glob.js";
import { asObject, asString, type JsonObject } from "../core/json.js";
import { escapePattern, findMatch } from "../core/pattern.js";

/** A run of text with no operator outside its quotes. `2>&1` is no operator. */
const SIMPLE_COMMAND = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|>&|&>|[^;&|\n()`])+/gs;
const BEFORE_COMMAND = /^(?:(?:\w+=(?:'[^']*'|"[^"]*"|[^\s'"])*|if|then|elif|else|while|until|do|nohup|time|[!{])\s+)*/;
const REDIRECTIONS = /(?:\s+\d?(?:>>?|<)\s*[^\s'"]+)+$/;
/** Claude Code parses the shell. It finds commands where splitting at operators does not, and may run a hook where it is unsure. */
const HIDES_COMMANDS = /[$`]|<<|\b(timeout|nice|stdbuf|xargs|env|sudo|command|exec|case|do)\s/;
const QUOTED_WORD = /(["'])([\w./-]+)\1/g;

/** Claude Code still takes a tool's former name. */
export function currentName<T>(tool: T): T | "Agent" {
  return tool === "Task" ? "Agent" : tool;
}

/** Undefined where only Claude Code itself could tell. */
export function meetsCondition(condition: string, payload: JsonObject): boolean | undefined {
  const [, tool, pattern] = /^([^(]+)(?:\((.*)\))?$/s.exec(condition) ?? [];
  if (currentName(tool) !== currentName(payload.tool_name)) return false;
  if (pattern === undefined || pattern === "*") return true;
  const input = asObject(payload.tool_input);
  const [command, path] = [asString(input.command), asString(input.file_path)];
  if (command !== undefined) return fitsCommand(pattern, command);
  if (path === undefined) return undefined;
  return fitsPath(pattern.toLowerCase(), path.toLowerCase(), asString(payload.cwd)?.toLowerCase() ?? "");
}

function fitsCommand(pattern: string, line: string): boolean | undefined {
  const commands = simpleCommands(line).map((command) => command.replace(BEFORE_COMMAND, ""));
  const forms = commands
    .flatMap((command) => [command, command.replace(QUOTED_WORD, "$2").replace(/\s+/g, " ")])
    .flatMap((command) => [command, command.replace(REDIRECTIONS, "")]);
  if (forms.some((form) => fitsPattern(pattern, form))) return true;
  return HIDES_COMMANDS.test(line) ? undefined : false;
}

export function simpleCommands(line: string): string[] {
  return (line.match(SIMPLE_COMMAND) ?? []).map((command) => command.trim()).filter(Boolean);
}

/** A star stands for any text. At the end, `git *` and `git:*` also fit `git` alone. */
export function fitsPattern(pattern: string, command: string): boolean {
  const glob = pattern.replace(/:\*$/, " *").split(/\*+/).map(escapePattern).join(".*");
  return findMatch(new RegExp(`^${glob.replace(/ \.\*$/, "( .*)?")}$`, "s"), command) !== null;
}

/** As in a `.gitignore` in the working folder: a bare name fits at any depth, and a folder covers its files. */
export function fitsPath(pattern: string, path: string, cwd: string): boolean | undefined {
  const relative = path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path.replace(/^\.\//, "");
  const bare = pattern.replace(/\/$/, "");
  const isAnchored = bare.includes("/");
  if (/^(\/\/|~)/.test(bare) || (isAnchored && relative.startsWith("/"))) return undefined;
  const glob = isAnchored ? bare.replace(/^\.?\//, "") : `**/${bare}`;
  return matchesGlob(glob, relative) || matchesGlob(`${glob}/**`, relative);
}
