// The two hook protocols, Claude Code's and Cursor's: what a file defines, and which handlers an event reaches.

import { asArray, asNumber, asObject, asString, asStrings, isObject, type JsonObject } from "../core/json.js";
import { compilePattern, findMatch } from "../core/pattern.js";
import { shellWord } from "../core/shell.js";
import { quote } from "../core/text.js";
import { claudeEvent } from "./claude-events.js";
import { currentName, meetsCondition } from "./condition.js";

export type HookProtocol = "claude" | "cursor";

export interface HookHandler {
  event: string;
  matcher: string;
  /** A permission rule, such as `Bash(git *)`, that the call must fit as well. */
  condition?: string;
  /** `command`, or a kind that only the agent itself can run, such as `prompt` or `powershell`. */
  type: string;
  command: string;
  timeoutSeconds?: number;
  /** Whether a handler that breaks blocks the action. */
  failsClosed: boolean;
  /** The agent does not wait for it. */
  isAsync: boolean;
  /** As it was written. */
  source: JsonObject;
}

export interface HookSet {
  protocol: HookProtocol;
  handlers: HookHandler[];
  /** The `hooks` object as it was written. */
  source: JsonObject;
}

/** Claude Code's events start with a capital, and its handlers are nested in groups. */
export function readHookSet(file: unknown): HookSet {
  const outer = asObject(asObject(file).hooks);
  // A plugin's manifest may hold a whole hooks file.
  const source = isObject(outer.hooks) ? outer.hooks : outer;
  const isClaude = Object.keys(source).some((event) => /^[A-Z]/.test(event));
  const handlers = Object.entries(source).flatMap(([event, groups]) =>
    asArray(groups)
      .map(asObject)
      .flatMap((group) =>
        (isClaude ? asArray(group.hooks).map(asObject) : [group]).map((handler) => ({
          event,
          matcher: asString(group.matcher) ?? "",
          condition: isClaude ? asString(handler.if) : undefined,
          type: handler.shell === "powershell" ? handler.shell : (asString(handler.type) ?? "command"),
          command: commandOf(handler),
          timeoutSeconds: asNumber(handler.timeout),
          failsClosed: isClaude ? handler.onFailure === "block" : handler.failClosed === true,
          isAsync: isClaude && (handler.async === true || handler.asyncRewake === true),
          source: handler,
        })),
      ),
  );
  return { protocol: isClaude ? "claude" : "cursor", handlers, source };
}

/** With `args` there is no shell, but placeholders such as `${CLAUDE_PLUGIN_ROOT}` are still filled in. */
function commandOf({ command, args }: JsonObject): string {
  if (!Array.isArray(args)) return asString(command) ?? "";
  const words = [asString(command) ?? "", ...asStrings(args)];
  return words.map((word) => shellWord(word).replace(/\$\{CLAUDE_\w+\}/g, `'"$&"'`)).join(" ");
}

/** Why the agent would not load the hooks. One bad handler takes the others with it. */
export function flawIn({ protocol, handlers }: HookSet): string | undefined {
  if (handlers.length === 0) return "the file defines no hook that an agent could load";
  for (const { event, type, command, timeoutSeconds = 0, source } of handlers) {
    const flaw =
      (protocol === "claude" && source.type === undefined && 'has no type; add "type": "command"') ||
      (type === "command" && command === "" && 'has no "command"') ||
      (source.timeout !== undefined && timeoutSeconds <= 0 && 'has a "timeout" that is not a number of seconds');
    if (flaw) return `the agent would not load these hooks, since one for ${quote(event)} ${flaw}`;
  }
  return undefined;
}

/** The field of the payload that Cursor tries a matcher on. */
const MATCHED_FIELDS: [events: RegExp, field: string][] = [
  [/ToolUse|MCPExecution$/, "tool_name"],
  [/ShellExecution$/, "command"],
  [/^subagent/, "subagent_type"],
];

/** For these events Cursor tries a matcher on a fixed word. Events in neither table ignore their matchers. */
const MATCHED_WORDS = new Map([
  ["beforeReadFile", "Read"],
  ["afterFileEdit", "Write"],
  ["beforeTabFileRead", "TabRead"],
  ["afterTabFileEdit", "TabWrite"],
  ["beforeSubmitPrompt", "UserPromptSubmit"],
  ["stop", "Stop"],
  ["afterAgentResponse", "AgentResponse"],
  ["afterAgentThought", "AgentThought"],
]);

/**
 * The handlers that the agent would run for a payload, and those whose `if` only the agent can decide.
 * One that is listed twice runs once. Throws if a matcher cannot be tried.
 */
export function handlersFor(
  { protocol, handlers }: HookSet,
  payload: JsonObject,
): { fitting: HookHandler[]; undecided: HookHandler[] } {
  const matched = handlers
    .filter((each) => each.event === payload.hook_event_name && matches(protocol, each, payload))
    .map((handler) => ({
      handler,
      fits: handler.condition === undefined || meetsCondition(handler.condition, payload),
    }));
  const where = (fits: boolean | undefined): HookHandler[] =>
    matched.flatMap((each) => (each.fits === fits ? each.handler : []));
  return {
    fitting: where(true).filter(
      (each, index, all) => all.findIndex(({ command }) => command === each.command) === index,
    ),
    undecided: where(undefined),
  };
}

/** A plain payload that names what the matcher names first, so that it reaches the hook. */
export function sampleEvent(event: string, matcher: string): { hook_event_name: string } & JsonObject {
  const field = fieldOf(event);
  const name = /(?:\w[\w -]*|\.\w)[\w-]*/.exec(matcher.replace(/^MCP:|\\\w/g, ""))?.[0].trim();
  if (field === "tool_name") return { hook_event_name: event, tool_name: name ?? "Bash", tool_input: {} };
  return { hook_event_name: event, ...(field && name && { [field]: name }) };
}

function fieldOf(event: string): string | undefined {
  if (/^[A-Z]/.test(event)) return claudeEvent(event).matched;
  return MATCHED_FIELDS.find(([events]) => events.test(event))?.[1];
}

function matches(protocol: HookProtocol, { event, matcher }: HookHandler, payload: JsonObject): boolean {
  const subject = matcher === "" || matcher === "*" ? undefined : subjectOf(event, payload);
  if (subject === undefined) return true;
  const list = event === "FileChanged" || event === "StopFailure" ? /^[\w|]+$/ : /^[\w\s,|-]+$/;
  const isList = protocol === "claude" && list.test(matcher);
  if (!isList) return findMatch(compilePattern(matcher), subject) !== null;
  return matcher.split(/[|,]/).some((name) => currentName(name.trim()) === currentName(subject));
}

function subjectOf(event: string, payload: JsonObject): string | undefined {
  const field = fieldOf(event);
  if (!field) return MATCHED_WORDS.get(event);
  const value = asString(payload[field]);
  if (value === undefined) throw new Error(`it is tried on "${field}", which the case's event lacks`);
  if (event === "FileChanged") return value.replace(/.*[\\/]/, "");
  return event.endsWith("MCPExecution") ? `MCP:${value}` : value;
}
