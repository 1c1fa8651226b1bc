import type { AgentEvent, EventOf } from "../../../core/event.js";
import { asNumber, asObject, asString, type JsonObject } from "../../../core/json.js";
import { cutShort, faultOf, faultOfStatus } from "../../../model/faults.js";
import type { Exit } from "../../../system/process.js";
import type { Stream } from "../../headless/driver.js";
import { CallLog, isRefused, type ToolTable } from "../../headless/tools.js";
import { usageOf } from "../usage.js";

export const OPENCODE_TOOLS: ToolTable = {
  read: ["Read", { filePath: "file_path" }],
  write: ["Write", { filePath: "file_path" }],
  edit: ["Edit", { filePath: "file_path", oldString: "old_string", newString: "new_string" }],
  apply_patch: ["Edit"],
  bash: ["Bash"],
  glob: ["Glob"],
  grep: ["Grep"],
  task: ["Task"],
  skill: ["Skill", { name: "skill" }],
  webfetch: ["WebFetch"],
  websearch: ["WebSearch"],
};

/** It asks again, at once and for ever, after a reply that does not say why it ended. */
const MAX_UNFINISHED = 3;
const NO_ENDING = `${MAX_UNFINISHED} replies in a row from the model's provider had no finish reason`;

/** All that it says of a fault whose cause is only in its log. */
const UNEXPLAINED = "Unexpected server error";

/**
 * The output of `opencode run --format json`. A call is reported once, when it has ended. When the context
 * fills, it has the model write a summary, which looks like the turn's last reply, and then carries on.
 */
export class OpenCodeStream implements Stream {
  sessionId: string | undefined;
  readonly #calls = new CallLog(OPENCODE_TOOLS);
  /** The sessions of the subagents whose tokens have not been counted. The stream leaves those out. */
  readonly subagents: string[] = [];
  readonly #endsAtLoad: boolean;
  /** What may yet prove to be a summary, and the calls of a step in which a skill was loaded. */
  readonly #held: AgentEvent[] = [];
  /** Whether the latest step called a tool. Some providers say `stop` after that too, and it carries on. */
  #hasCalled = false;
  #hasAnswered = false;
  /** How many steps in a row have neither called a tool nor ended the turn. */
  #unfinished = 0;
  /** An error that it may get over, or that its log may explain. */
  #doubt: { error: EventOf<"error">; awaitsSummary: boolean } | undefined;

  /** With `endsAtLoad`, a load is told only after what its step cost, which comes next. */
  constructor(endsAtLoad = false) {
    this.#endsAtLoad = endsAtLoad;
  }

  startTurn(): void {
    this.#hasAnswered = false;
    this.#doubt = undefined;
  }

  isLast(): boolean {
    return false;
  }

  /** It exits with 1 after any error, even one that it got over. */
  hasFinished({ code }: Exit): boolean {
    return this.#hasAnswered && (code === 0 || (code === 1 && this.#doubt !== undefined));
  }

  end({ stderr }: Exit): AgentEvent[] {
    const events = this.#held.splice(0);
    if (!this.#doubt || this.#hasAnswered) return events;
    const unknown = /Model not found: [^\s"\\]+/.exec(stderr)?.[0];
    return [...events, unknown ? { type: "error", kind: "config", message: unknown } : this.#doubt.error];
  }

  read(message: JsonObject): AgentEvent[] {
    this.sessionId ??= asString(message.sessionID);
    const part = asObject(message.part);
    switch (message.type) {
      case "step_start":
        this.#hasCalled = this.#hasAnswered = false;
        return this.#held.splice(0);
      case "text":
        if (asObject(part.metadata).compaction_continue) return this.#withoutSummary();
        if (!part.synthetic) this.#held.push({ type: "text", text: asString(part.text) ?? "" });
        return [];
      case "tool_use": {
        this.#hasCalled = true;
        this.#held.push(...this.#tool(part));
        const hasLoaded = this.#held.some((event) => event.type === "tool_call" && event.tool === "Skill");
        return this.#endsAtLoad && hasLoaded ? [] : this.#held.splice(0);
      }
      case "step_finish":
        return this.#finishStep(part);
      case "error":
        return this.#fail(asObject(message.error));
      default:
        return [];
    }
  }

  #finishStep(part: JsonObject): AgentEvent[] {
    if (this.#doubt?.awaitsSummary) {
      this.#doubt.awaitsSummary = false;
      return [...this.#withoutSummary(), usageOf(part)];
    }
    this.#hasAnswered = !this.#hasCalled && /^(stop|length|content-filter)$/.test(String(part.reason));
    this.#unfinished = this.#hasCalled || this.#hasAnswered ? 0 : this.#unfinished + 1;
    const cut = this.#hasCalled ? undefined : cutShort(asString(part.reason));
    const flaw = this.#unfinished < MAX_UNFINISHED ? cut : NO_ENDING;
    if (flaw) return [...this.#held.splice(0), usageOf(part), { type: "error", kind: "other", message: flaw }];
    if (!this.#hasAnswered) return [usageOf(part), ...this.#held.splice(0)];
    this.#held.push(usageOf(part));
    return [];
  }

  #withoutSummary(): AgentEvent[] {
    this.#hasAnswered = false;
    return this.#held.splice(0).filter(({ type }) => type !== "text");
  }

  #fail({ name, data }: JsonObject): AgentEvent[] {
    const { statusCode, message, responseBody } = asObject(data);
    const stated = name === "ProviderAuthError" ? "auth" : faultOfStatus(asNumber(statusCode));
    const said = asString(message) ?? String(name);
    const kind = faultOf(`${said} ${asString(responseBody) ?? ""}`, stated);
    const error = { type: "error", kind, message: said } as const;
    const awaitsSummary = name === "ContextOverflowError";
    this.#hasAnswered = false;
    if (!awaitsSummary && !said.startsWith(UNEXPLAINED)) return [...this.#held.splice(0), error];
    this.#doubt = { error, awaitsSummary };
    return this.#held.splice(0);
  }

  #tool(part: JsonObject): AgentEvent[] {
    const [id, name, state] = [asString(part.callID) ?? "", asString(part.tool) ?? "", asObject(part.state)];
    const error = asString(state.error);
    const subagent = name === "task" && asString(asObject(state.metadata).sessionId);
    if (subagent && !this.subagents.includes(subagent)) this.subagents.push(subagent);
    const isError = state.status !== "completed" || name === "invalid" || Boolean(asObject(state.metadata).exit);
    const isDenied =
      error?.startsWith("The user has specified a rule") || (isError && isRefused(asString(state.output) ?? ""));
    return [
      ...this.#calls.call({ id, name, input: state.input, reply: asString(part.messageID) }),
      ...(isDenied ? [{ type: "denied" as const, tool: this.#calls.toolFor(name) }] : []),
      ...this.#calls.result(id, error ?? asString(state.output) ?? "", isError),
      ...(subagent ? subagentFault(error ?? "") : []),
    ];
  }
}

/** A subagent's failure counts too, or a skill would be blamed for what its provider did. */
function subagentFault(error: string): AgentEvent[] {
  const message = /^Subagent failed \(task_id: \w+\): (.+)/s.exec(error)?.[1];
  return message ? [{ type: "error", kind: faultOf(message, "other"), message }] : [];
}
