import type { AgentEvent, AgentFault } from "../../core/event.js";
import { asArray, asNumber, asObject, asString, type JsonObject } from "../../core/json.js";
import { faultOf, faultOfStatus } from "../../model/faults.js";
import type { Exit } from "../../system/process.js";
import type { Stream } from "../headless/driver.js";
import { CallLog, type ToolTable } from "../headless/tools.js";

export const COPILOT_TOOLS: ToolTable = {
  view: ["Read", { path: "file_path" }],
  create: ["Write", { path: "file_path", file_text: "content" }],
  edit: ["Edit", { path: "file_path", old_str: "old_string", new_str: "new_string" }],
  apply_patch: ["Edit"],
  bash: ["Bash"],
  powershell: ["Bash"],
  glob: ["Glob"],
  grep: ["Grep"],
  rg: ["Grep"],
  task: ["Task", { agent_type: "subagent_type" }],
  skill: ["Skill"],
  web_fetch: ["WebFetch"],
  web_search: ["WebSearch"],
};

const FAULTS: Record<string, AgentFault> = {
  authentication: "auth",
  authorization: "auth",
  quota: "quota",
  rate_limit: "rate_limit",
};

/** The output of `copilot --output-format json`. Tokens are not in it, but in a file. */
export class CopilotStream implements Stream {
  sessionId: string | undefined;
  doing: string | undefined;
  readonly #calls = new CallLog(COPILOT_TOOLS);
  readonly #tools = new Map<string, string>();
  /** The call that started each command or subagent in the background, by Copilot's id for that work. */
  readonly #starters = new Map<unknown, string>();
  /** The same, by the id of a call in which Copilot itself reads how the work ended. */
  readonly #reports = new Map<string, string>();
  /** Copilot's own count starts again when work in the background resumes the model. */
  #replies = 0;
  /** The last reply called no tool. */
  #hasFinished = false;
  #hasListed = false;

  isLast({ type }: JsonObject): boolean {
    return type === "result";
  }

  read(message: JsonObject): AgentEvent[] {
    const data = asObject(message.data);
    const [id, parent] = [asString(data.toolCallId) ?? "", asString(data.parentToolCallId)];
    switch (message.type) {
      case "session.skills_loaded": {
        if (this.#hasListed) return [];
        this.#hasListed = true;
        const enabled = asArray(data.skills)
          .map(asObject)
          .filter((skill) => skill.enabled !== false);
        return [{ type: "init", skills: enabled.flatMap((skill) => asString(skill.name) ?? []) }];
      }
      case "session.tools_updated":
        return message.agentId ? [] : [{ type: "init", model: asString(data.model) }];
      case "assistant.idle":
        // It ends at once unless something is left that would resume its model.
        if (!message.agentId) this.doing = "while it waited for a command or a subagent in the background";
        return [];
      case "assistant.turn_start":
        if (message.agentId) return [];
        this.doing = undefined;
        this.#replies++;
        return [];
      case "assistant.message":
        if (!message.agentId) this.#hasFinished = asArray(data.toolRequests).length === 0;
        return data.content ? [{ type: "text", text: asString(data.content) ?? "", parent }] : [];
      case "system.notification":
        return this.#hasFinished && !message.agentId ? [{ type: "resumed" }] : [];
      case "tool.execution_start":
        return this.#call(id, parent, data);
      case "tool.execution_complete":
        return this.#result(this.#reports.get(id) ?? id, data);
      case "session.error": {
        const said = asString(data.message) ?? "it reported an error";
        const kind = FAULTS[String(data.errorType)] ?? faultOfStatus(asNumber(data.statusCode));
        return [{ type: "error", kind: faultOf(said, kind), message: said }];
      }
      case "result":
        this.doing = undefined;
        this.sessionId = asString(message.sessionId);
        return [];
      default:
        return [];
    }
  }

  /** It checks its login before it prints any event. */
  end({ code, stderr }: Exit): AgentEvent[] {
    const message = code !== 0 && !this.sessionId && /^Error: ((?:No a|A)uthentication .*)/m.exec(stderr)?.[1];
    return message ? [{ type: "error", kind: "auth", message }] : [];
  }

  /** A call that belongs to no reply is not the model's. Its output is a later result of the call that started the work. */
  #call(id: string, parent: string | undefined, { toolName, arguments: input, turnId }: JsonObject): AgentEvent[] {
    const starter = turnId === undefined && this.#starters.get(asObject(input).shellId ?? asObject(input).agent_id);
    if (starter) {
      this.#reports.set(id, starter);
      return [];
    }
    const name = asString(toolName) ?? "";
    this.#tools.set(id, this.#calls.toolFor(name));
    return this.#calls.call({ id, name, input, parent, reply: parent ? asString(turnId) : String(this.#replies) });
  }

  #result(id: string, data: JsonObject): AgentEvent[] {
    const tool = this.#tools.get(id) ?? "";
    this.#tools.delete(id);
    const error = asObject(data.error);
    const output = asString(error.message) ?? asString(asObject(data.result).content) ?? "";
    const work = ["Bash", "Task"].includes(tool) && [...output.matchAll(/\b(?:shellId|agent_id): ([\w-]+)/g)].at(-1);
    if (work) this.#starters.set(work[1], id);
    const result = this.#calls.result(
      id,
      output,
      data.success !== true || Boolean(asObject(data.shellExecution).exitCode),
    );
    return error.code === "denied" ? [{ type: "denied", tool }, ...result] : result;
  }
}
