import type { AgentEvent, EventOf } from "../../core/event.js";
import { asArray, asNumber, asObject, asString, asStrings, type JsonObject } from "../../core/json.js";
import { resultText } from "../../core/mcp.js";
import type { Usage } from "../../core/usage.js";
import { RunningTotal } from "../../core/usage.js";
import { faultOf, faultOfStatus } from "../../model/faults.js";
import { splitWords } from "../../system/programs.js";
import type { Stream } from "../headless/driver.js";
import { addedLines } from "../headless/tools.js";

/** The output of `codex exec --json`. It leaves out subagents' work and questions, which are in the rollout files. */
export class CodexStream implements Stream {
  sessionId: string | undefined;
  /** Item ids start again in each process. */
  #turn = 0;
  readonly #started = new Set<string>();
  /** Its totals are cumulative. */
  readonly #spent = new RunningTotal();

  isLast({ type }: JsonObject): boolean {
    return type === "turn.completed";
  }

  read(message: JsonObject): AgentEvent[] {
    switch (message.type) {
      case "thread.started":
        this.sessionId = asString(message.thread_id);
        this.#turn++;
        return [];
      case "item.started":
      case "item.completed":
        return this.#item(asObject(message.item), message.type === "item.completed");
      case "turn.completed":
        return [this.#usage(asObject(message.usage))];
      case "turn.failed":
        return [failure(asString(asObject(message.error).message) ?? "the turn failed")];
      case "error": {
        // These are retries. One may be a token being refreshed; after that a refused login stays refused.
        const retry = failure(asString(message.message) ?? "");
        return retry.kind === "auth" && /^Reconnecting\.\.\. [2-9]/.test(retry.message) ? [retry] : [];
      }
      default:
        return [];
    }
  }

  #item(item: JsonObject, isComplete: boolean): AgentEvent[] {
    if (item.type === "agent_message") return isComplete ? [{ type: "text", text: asString(item.text) ?? "" }] : [];
    if (item.type === "collab_tool_call") {
      const threads = isComplete && item.tool === "spawn_agent" ? asStrings(item.receiver_thread_ids) : [];
      return threads.map((id) => ({ type: "tool_call", id, tool: "Task", input: {} }));
    }
    const id = `${this.#turn}-${String(item.id)}`;
    const calls = callsOf(item).map((call): AgentEvent => ({ type: "tool_call", id, ...call }));
    // The text of a patch is only in the rollout, which has it once the patch has ended.
    if (calls.length === 0 || (item.type === "file_change" && !isComplete)) return [];
    if (!isComplete) {
      this.#started.add(id);
      return calls;
    }
    return [...(this.#started.delete(id) ? [] : calls), resultOf(id, item)];
  }

  /** What it has not yet reported of a total. */
  spentUpTo(total: Usage): Usage {
    return this.#spent.advanceTo(total);
  }

  #usage(usage: JsonObject): AgentEvent {
    return { type: "usage", ...this.#spent.advanceTo(readUsage(usage)) };
  }
}

/** The calls in an item of the stream, or of a rollout file, which spells the same things differently. */
export function callsOf(item: JsonObject): { tool: string; input: JsonObject }[] {
  switch (item.type) {
    case "command_execution":
    case "CommandExecution": {
      const line = asString(item.command);
      const words = line === undefined ? asStrings(item.command) : (splitWords(line, true) ?? []);
      const command = words.length === 3 && /^-l?c$/.test(words[1] ?? "") ? words[2] : (line ?? words.join(" "));
      return [{ tool: "Bash", input: { command } }];
    }
    case "file_change":
      return asArray(item.changes)
        .map(asObject)
        .map(({ path, kind }) => fileCall(path, { type: kind }));
    case "FileChange":
      return Object.entries(asObject(item.changes)).map(([path, change]) => fileCall(path, asObject(change)));
    case "web_search":
    case "WebSearch":
      return [{ tool: "WebSearch", input: { query: item.query } }];
    case "mcp_tool_call":
    case "McpToolCall":
      return [{ tool: `mcp__${String(item.server)}__${String(item.tool)}`, input: asObject(item.arguments) }];
    default:
      return [];
  }
}

export function resultOf(id: string, item: JsonObject): EventOf<"tool_result"> {
  const content = asArray(asObject(item.result).content).map(asObject);
  const is_error = item.status === "failed" || item.status === "declined";
  return {
    type: "tool_result",
    id,
    output: asString(item.aggregated_output ?? asObject(item.error).message) ?? resultText({ content }),
    is_error,
  };
}

function fileCall(file_path: unknown, change: JsonObject): { tool: string; input: JsonObject } {
  if (change.type === "add") return { tool: "Write", input: { file_path, content: change.content } };
  const diff = asString(change.unified_diff);
  return { tool: "Edit", input: { file_path, new_string: diff && addedLines(diff) } };
}

/** Codex has no field for the cause: the HTTP status is in the message that it composes itself. */
export function failure(message: string): Extract<AgentEvent, { type: "error" }> {
  const status = Number(/\bstatus:? (\d{3})\b/.exec(message)?.[1]);
  if (/^(You.ve hit your usage limit|Quota exceeded)/.test(message)) return { type: "error", kind: "quota", message };
  const kind = /^Your access token could not be refreshed/.test(message)
    ? "auth"
    : faultOf(message, faultOfStatus(status));
  return { type: "error", kind, message };
}

export function readUsage(usage: JsonObject): Usage {
  return {
    input_tokens: asNumber(usage.input_tokens) ?? null,
    output_tokens: asNumber(usage.output_tokens) ?? null,
    cost_usd: null,
    cached_tokens: asNumber(usage.cached_input_tokens),
    cache_write_tokens: asNumber(usage.cache_write_input_tokens),
    reasoning_tokens: asNumber(usage.reasoning_output_tokens),
  };
}
