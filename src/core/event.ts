import type { JsonObject } from "./json.js";
import { asStrings } from "./json.js";
import type { ToolListing, ToolResult } from "./mcp.js";
import { parseMcpName } from "./mcp.js";
import type { Usage } from "./usage.js";

/** Why an agent could not do its work. Adapters read it from structured fields, never from prose. */
export type AgentFault =
  /** Not logged in, or a bad key. Stops the run. */
  | "auth"
  /** Credit or a plan's usage limit is spent. Stops the run. */
  | "quota"
  /** The agent refused a flag or the model. Stops the run. */
  | "config"
  | "rate_limit"
  /** The target was installed but the agent could not load it. */
  | "not_loaded"
  /** The trial needs what the run refuses it, such as a tool or a setting. */
  | "blocked"
  | "other";

/** What every adapter turns its agent's output into. Tool names are Claude Code's. */
export type AgentEvent =
  /** The agent started. A list that it does not report is absent, not empty. */
  | { type: "init"; model?: string; skills?: string[]; plugins?: string[]; plugin_errors?: string[]; tools?: string[] }
  /**
   * `parent` is the call that started the subagent which is speaking. `stdout` marks a piece of a
   * program's plain output: it carries its own line ends and is always part of the reply. `presented`
   * marks what a tool put before the user, such as a plan.
   */
  | { type: "text"; text: string; parent?: string; stdout?: boolean; presented?: boolean }
  /** Calls with the same `reply` came in one reply of the model, where the agent tells. */
  | { type: "tool_call"; id: string; tool: string; input: JsonObject; parent?: string; reply?: string }
  | { type: "tool_result"; id: string; output: string; is_error: boolean }
  /** A skill's body reached the model. `explicit`: because the prompt named it. */
  | { type: "skill"; name: string; explicit?: boolean }
  /** `answer` is null when the case had none to give, which ends the conversation. */
  | { type: "question"; text: string; answer: string | null }
  | { type: "denied"; tool: string }
  /** The model had ended its reply, and work in the background made it go on. */
  | { type: "resumed" }
  /** What was spent since the last such event. */
  | ({ type: "usage" } & Usage)
  /** The agent has given up. Retries and warnings are not errors. */
  | { type: "error"; kind: AgentFault; message: string };

/** One line of a stored transcript. */
export type TranscriptEvent =
  | AgentEvent
  | { type: "setup"; command: string; output: string; exit_code: number | null }
  | { type: "user"; text: string }
  /** One hook of an event case has ended. Its output comes before, as text and stderr. */
  | { type: "hook"; command: string; exit_code: number; decision: string; stderr: string }
  /** A call to a fake command, with its arguments joined by spaces. These come last. */
  | { type: "stub_call"; command: string; args: string; exit_code: number }
  /** The requests for one `host:port` under a network limit. These come last too. */
  | { type: "network"; host: string; allowed: boolean; count: number }
  /** A call as the MCP server got it. These come last too. */
  | {
      type: "mcp_call";
      server: string;
      plugin?: string;
      tool: string;
      input: JsonObject;
      result: ToolResult;
      mocked: boolean;
    }
  /** What a live server offered, while it is being recorded. */
  | { type: "mcp_tools"; server: string; tools: ToolListing[]; instructions?: string }
  | { type: "stderr"; text: string };

export type EventOf<T extends TranscriptEvent["type"]> = Extract<TranscriptEvent, { type: T }>;

/** Names with one key are of one tool: case does not count, and Claude Code also calls Task `Agent` and names a server's plugin. */
export function toolKey(name: string): string {
  const key = name.toLowerCase().replace(/^mcp__plugin_[^_]+_/, "mcp__");
  return key === "agent" ? "task" : key;
}

/** Whether a check's name for a tool means this one. Copilot's suites call an MCP tool `<server>-<tool>`, or by its own name alone. */
export function namesTool(name: string, tool: string): boolean {
  if (toolKey(name) === toolKey(tool)) return true;
  const mcp = parseMcpName(tool);
  if (!mcp || COMMON_TOOLS.some((common) => toolKey(common) === toolKey(name))) return false;
  return [`${mcp.server}-${mcp.tool}`, mcp.tool].some((spelling) => spelling?.toLowerCase() === name.toLowerCase());
}

/** What a call acts on, for people: its command, path, pattern or name. */
export function subjectOf({ input }: EventOf<"tool_call">): string {
  const keys = ["command", "file_path", "pattern", "path", "skill", "subagent_type", "url", "query"];
  const subject = keys.map((key) => input[key]).find((value) => typeof value === "string");
  return subject ?? JSON.stringify(input);
}

/** The tools that every agent has, in one form or another. */
export const COMMON_TOOLS = ["Read", "Write", "Edit", "Bash", "Glob", "Grep", "Task", "Skill"];

/** The tools that start subagents. */
export const DELEGATING_TOOLS = ["Task", "Workflow"];

/** Tools as a list, or as one text with commas or spaces between them. */
export function toolsIn(value: unknown): string[] {
  return asStrings([value].flat()).flatMap((text) => text.match(/[^\s,(]+(\([^)]*\))?/g) ?? []);
}

/** The tools that a skill, a command or a subagent asks for. */
export function declaredTools(frontmatter: JsonObject): string[] {
  return ["allowed-tools", "tools"].flatMap((key) => toolsIn(frontmatter[key]));
}
