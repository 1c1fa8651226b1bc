import type { AgentEvent, AgentFault } from "../../core/event.js";
import { asArray, asNumber, asObject, asString, asStrings, type JsonObject } from "../../core/json.js";
import type { Usage } from "../../core/usage.js";
import { RunningTotal, sumUsage } from "../../core/usage.js";
import { cutShort, faultOf, faultOfStatus } from "../../model/faults.js";
import { PRESENTING_TOOLS, presentedBy } from "./presented.js";

export const LOGIN_FIX = 'Run "claude auth login", or set ANTHROPIC_API_KEY';

const FAULTS: Record<string, AgentFault> = {
  authentication_failed: "auth",
  oauth_org_not_allowed: "auth",
  overloaded: "rate_limit",
  billing_error: "quota",
  model_not_found: "config",
  rate_limit: "rate_limit",
};

/** Turns the messages of Claude Code's `stream-json` output into events. Unknown ones are passed over. */
export class ClaudeStream {
  /** Whether it got as far as starting a session. */
  hasStarted = false;
  /** Skill calls that await their result, by call id. */
  readonly #skillCalls = new Map<string, string>();
  /** The ids of the calls that put a plan or findings before the user, and await their result. */
  readonly #presenting = new Set<string>();
  readonly #installed: string[];
  /** The tasks that are subagents, forked skills included. */
  readonly #subagents = new Set<unknown>();
  #hasSubagentFailed = false;
  #fault: AgentFault | undefined;
  /** Its totals are cumulative. */
  readonly #spent = new RunningTotal();
  /** What each reply since the last result took, by its id. */
  readonly #replies = new Map<unknown, Usage>();

  /** `installed` has the names of what the trial installed. */
  constructor(installed: string[] = []) {
    this.#installed = installed;
  }

  read(message: JsonObject): AgentEvent[] {
    switch (message.type) {
      case "system":
        return this.#system(message);
      case "assistant":
        return this.#assistant(message);
      case "user":
        return this.#user(message);
      case "result":
        return this.#result(message);
      default:
        return [];
    }
  }

  /** Only a result has the cost, so a turn that was cut short has just these. */
  unreported(): Usage[] {
    return [...this.#replies.values()];
  }

  #system(message: JsonObject): AgentEvent[] {
    if (message.subtype === "init" && !this.hasStarted) {
      this.hasStarted = true;
      const skills = asStrings(message.skills).map((name) => this.#bareName(name));
      return [
        {
          type: "init",
          model: asString(message.model),
          skills: Array.isArray(message.skills) ? skills : undefined,
          tools: Array.isArray(message.tools) ? message.tools.map(toolName) : undefined,
          plugins: asArray(message.plugins).flatMap((plugin) => asString(asObject(plugin).name) ?? []),
          plugin_errors: asArray(message.plugin_errors).map(
            (error) => asString(asObject(error).message) ?? JSON.stringify(error),
          ),
        },
      ];
    }
    if (message.subtype === "task_started") {
      if (message.task_type === "local_agent") this.#subagents.add(message.task_id);
      return this.#fork(message);
    }
    if (message.subtype === "task_notification" && this.#subagents.delete(message.task_id))
      this.#hasSubagentFailed ||= message.status === "failed";
    // A workflow goes on without an agent that has failed. Only a failure of the provider is not the script's own.
    const failure = asArray(message.workflow_progress)
      .flatMap((agent) => asString(asObject(agent).error) ?? [])
      .find((said) => said.startsWith("API Error") || faultOf(said, "other") !== "other");
    if (failure) return [subagentFailure(failure, "other")];
    // Its own notice repeats the hook's command and the prompt, which a check of the reply must not find.
    const { kind, reason } = asObject(message.prompt_submit_outcome);
    if (kind === "blocked_by_hook" || kind === "stopped_by_hook")
      return [{ type: "text", text: `A hook blocked the prompt: ${asString(reason) ?? ""}` }];
    if (message.subtype === "model_fallback") return [{ type: "init", model: asString(message.fallback_model) }];
    if (message.subtype === "permission_denied") return [{ type: "denied", tool: toolName(message.tool_name) }];
    // One retry may be a token being refreshed. Left alone, a bad key is retried for minutes.
    if (message.subtype === "api_retry" && message.error === "authentication_failed" && Number(message.attempt) > 1) {
      return [
        {
          type: "error",
          kind: "auth",
          message: `the API refused the login (${String(message.error_status)}). ${LOGIN_FIX}`,
        },
      ];
    }
    return [];
  }

  /** A skill with `context: fork` starts as a task. Its call's result comes only when all its work is done. */
  #fork({ tool_use_id, description }: JsonObject): AgentEvent[] {
    const id = asString(tool_use_id);
    const command = /^\/(.+)/.exec(asString(description) ?? "")?.[1];
    if (id === undefined) return command ? [{ type: "skill", name: this.#bareName(command), explicit: true }] : [];
    const name = this.#skillCalls.get(id);
    this.#skillCalls.delete(id);
    return name === undefined ? [] : [{ type: "skill", name }];
  }

  #assistant(message: JsonObject): AgentEvent[] {
    const parent = asString(message.parent_tool_use_id);
    const { id: reply, model, usage: tokens } = asObject(message.message);
    if (tokens && model !== "<synthetic>") this.#replies.set(reply, usageOfReply(asObject(tokens), asString(model)));
    // When `/name` cannot be expanded, the complaint is dressed as a reply and the turn ends well.
    const command = this.#bareName(asString(asObject(message.local_command_run).command) ?? "");
    if (asObject(message.local_command_outcome).kind === "failed" && this.#installed.includes(command)) {
      const said = textOf(asObject(message.message).content);
      return [{ type: "error", kind: "not_loaded", message: `it could not load /${command}: ${said}` }];
    }
    if (this.#hasSubagentFailed && !parent) return [subagentFailure(textOf(asObject(message.message).content))];
    // An API failure is dressed as a reply. The result that follows says whether it was the end.
    if (message.error) {
      const isSpent = message.api_error === "usage_limit_reached";
      this.#fault = isSpent ? "quota" : FAULTS[asString(message.error) ?? ""];
      return parent ? [subagentFailure(textOf(asObject(message.message).content), this.#fault ?? "other")] : [];
    }
    return blocksOf(message).flatMap((block): AgentEvent[] => {
      if (block.type === "text") return [{ type: "text", text: asString(block.text) ?? "", parent }];
      if (block.type !== "tool_use") return [];
      const [id, input] = [asString(block.id) ?? "", asObject(block.input)];
      if (!parent && PRESENTING_TOOLS.includes(block.name)) this.#presenting.add(id);
      if (block.name === "Skill") this.#skillCalls.set(id, this.#bareName(asString(input.skill) ?? ""));
      return [
        {
          type: "tool_call",
          id,
          tool: toolName(block.name),
          input,
          parent,
          reply: asString(asObject(message.message).id),
        },
      ];
    });
  }

  #user(message: JsonObject): AgentEvent[] {
    // `/name` is expanded with no Skill call; only the echo of the prompt shows it.
    const echo = message.isReplay ? textOf(asObject(message.message).content) : "";
    const invoked = /^<command-message>.*\n<command-name>\/?(.+?)<\/command-name>/.exec(echo)?.[1];
    if (invoked) return [{ type: "skill", name: this.#bareName(invoked), explicit: true }];

    return blocksOf(message).flatMap((block): AgentEvent[] => {
      if (block.type !== "tool_result") return [];
      const id = asString(block.tool_use_id) ?? "";
      const result: AgentEvent = {
        type: "tool_result",
        id,
        output: textOf(block.content),
        is_error: block.is_error === true,
      };
      if (this.#hasSubagentFailed && !message.parent_tool_use_id) return [result, subagentFailure(result.output)];
      const text = this.#presenting.delete(id) && presentedBy(asObject(message.tool_use_result));
      if (text) return [result, { type: "text", text, presented: true }];
      const name = this.#skillCalls.get(id);
      this.#skillCalls.delete(id);
      return name === undefined || result.is_error ? [result] : [result, { type: "skill", name }];
    });
  }

  #result(message: JsonObject): AgentEvent[] {
    this.#replies.clear();
    const byModel = Object.entries(asObject(message.modelUsage)).map(([model, figures]): Usage => {
      const { inputTokens, outputTokens, cacheReadInputTokens, cacheCreationInputTokens } = asObject(figures);
      const cached = asNumber(cacheReadInputTokens);
      const written = asNumber(cacheCreationInputTokens);
      return {
        input_tokens: (asNumber(inputTokens) ?? 0) + (cached ?? 0) + (written ?? 0),
        output_tokens: asNumber(outputTokens) ?? 0,
        cost_usd: null,
        cached_tokens: cached,
        cache_write_tokens: written,
        model,
      };
    });
    const none = message.modelUsage ? [{ input_tokens: 0, output_tokens: 0, cost_usd: null }] : [];
    const total = { ...sumUsage([...none, ...byModel]), cost_usd: asNumber(message.total_cost_usd) ?? null };
    const usage: AgentEvent = { type: "usage", ...this.#spent.advanceTo(total) };
    // A turn cap is set only where reaching it is an answer.
    if (message.subtype === "error_max_turns") return [usage];
    const cut = cutShort(asString(message.stop_reason));
    if (message.is_error !== true) return cut ? [usage, { type: "error", kind: "other", message: cut }] : [usage];
    const said = asString(message.result) || asStrings(message.errors).join("; ") || String(message.subtype);
    const kind = faultOf(said, this.#fault ?? faultOfStatus(asNumber(message.api_error_status)));
    return [usage, { type: "error", kind, message: kind === "auth" ? `${said}. ${LOGIN_FIX}` : said }];
  }

  /** A plugin's skill is called `plugin:name`. A name of ours may have a colon too. */
  #bareName(called: string): string {
    const name = called.replace(/^\//, "");
    return this.#installed.includes(name) ? name : name.replace(/^[^:]+:/, "");
  }
}

function usageOfReply(tokens: JsonObject, model: string | undefined): Usage {
  const cached = asNumber(tokens.cache_read_input_tokens);
  const written = asNumber(tokens.cache_creation_input_tokens);
  return {
    input_tokens: (asNumber(tokens.input_tokens) ?? 0) + (cached ?? 0) + (written ?? 0),
    output_tokens: asNumber(tokens.output_tokens) ?? 0,
    cost_usd: null,
    cached_tokens: cached,
    cache_write_tokens: written,
    model,
  };
}

/** The model is offered `Agent`, while flags and suites say `Task`. */
export function toolName(name: unknown): string {
  return name === "Agent" ? "Task" : (asString(name) ?? "");
}

/** A subagent's API failure is handed on as its answer, and the turn ends well. */
function subagentFailure(said: string, kind?: AgentFault): AgentEvent {
  return { type: "error", kind: kind ? faultOf(said, kind) : "other", message: `a subagent failed: ${said}` };
}

function blocksOf(message: JsonObject): JsonObject[] {
  return asArray(asObject(message.message).content).map(asObject);
}

export function textOf(content: unknown): string {
  const parts = asArray(content).map(asObject);
  return asString(content) ?? parts.map((part) => asString(part.text) ?? `[${String(part.type)}]`).join("\n");
}
