import type { AgentEvent } from "../../../core/event.js";
import { asArray, asNumber, asObject, asString, type JsonObject } from "../../../core/json.js";
import { memo } from "../../../core/memo.js";
import { cutShort, faultOf, faultOfStatus } from "../../../model/faults.js";
import type { Stream } from "../../headless/driver.js";
import { CallLog, isRefused, type ToolTable } from "../../headless/tools.js";
import { usageOf } from "../usage.js";

const TOOLS: ToolTable = {
  read: ["Read", { path: "file_path" }],
  write: ["Write", { path: "file_path" }],
  edit: ["Edit", { path: "file_path", oldString: "old_string", newString: "new_string" }],
  apply_patch: ["Edit"],
  shell: ["Bash"],
  glob: ["Glob"],
  grep: ["Grep"],
  subagent: ["Task", { agent: "subagent_type" }],
  skill: ["Skill", { id: "skill" }],
  webfetch: ["WebFetch"],
  websearch: ["WebSearch"],
  question: ["AskUserQuestion"],
};

/** What its names for errors say that a status does not. */
const FAULTS: Record<string, ReturnType<typeof faultOf>> = {
  "provider.auth": "auth",
  "provider.quota": "quota",
  "provider.rate-limit": "rate_limit",
  "provider.no-route": "config",
};

/** It would go on trying for a minute and a half, which can use up a trial's time before the run knows to slow down. */
const MAX_ATTEMPTS = 4;

/**
 * The tool tells the model to end its reply and be resumed, so that reply is not one to grade. Waiting would not mend that: OpenCode
 * reports no cost for the image, and a trial, which has only one provider, may get another image model than the user.
 */
const IMAGE_JOB: AgentEvent = {
  type: "error",
  kind: "blocked",
  message: "OpenCode was asked to generate an image in the background, which a trial cannot wait for",
};

/** One session's reply so far. */
interface Reply {
  /** The call that started the session, if it is a subagent's. */
  parent?: string;
  model?: string;
  texts: string[];
  /** The reply's calls and their results, which may be reported before the text that they follow has ended. */
  held: AgentEvent[];
  isSpeaking?: boolean;
  /** Why the last text is not whole. OpenCode asks the model for the rest. */
  cut?: string;
}

/** The events of OpenCode 2's server, as the bridge prints them. */
export class ServerStream implements Stream {
  sessionId: string | undefined;
  readonly #calls = new CallLog(TOOLS);
  /** The tools of the open calls, by id. */
  readonly #names = new Map<string, string>();
  /** By session. */
  readonly #replies = new Map<unknown, Reply>();
  readonly #endsAtLoad: boolean;
  /** The model has ended a reply in this turn. */
  #hasEnded = false;

  /** With `endsAtLoad`, a load is told only after what its step cost, which comes next. */
  constructor(endsAtLoad = false) {
    this.#endsAtLoad = endsAtLoad;
  }

  isLast({ type }: JsonObject): boolean {
    return type === "end";
  }

  read(message: JsonObject): AgentEvent[] {
    const { type, id, text } = message;
    if (type === "session") this.sessionId = asString(id);
    if (type === "end") this.#hasEnded = false;
    if (type === "failure") return [{ type: "error", kind: "other", message: `OpenCode: ${String(message.message)}` }];
    if (type === "question")
      return [...[...this.#replies.values()].flatMap(release), { type, text: String(text), answer: null }];
    const data = asObject(message.data);
    return data.sessionID ? this.#event(String(type).replace("session.", ""), data, this.#replyOf(data.sessionID)) : [];
  }

  #replyOf(session: unknown): Reply {
    return memo(this.#replies, session, () => ({ texts: [], held: [] }));
  }

  #event(type: string, data: JsonObject, reply: Reply): AgentEvent[] {
    const usage = data.tokens ? [{ ...usageOf(data), model: reply.parent && reply.model }] : [];
    switch (type) {
      case "step.started": {
        const { providerID, id } = asObject(data.model);
        reply.model = asString(id);
        return reply.parent ? [] : [{ type: "init", model: `${String(providerID)}/${String(id)}` }];
      }
      case "execution.started":
        return this.#hasEnded && data.sessionID === this.sessionId ? [{ type: "resumed" }] : [];
      case "text.started":
        reply.isSpeaking = true;
        return [];
      case "text.ended":
        reply.texts.push(((reply.cut && reply.texts.pop()) || "") + (asString(data.text) ?? ""));
        [reply.isSpeaking, reply.cut] = [false, undefined];
        return reply.held.length > 0 ? this.#hold(reply, []) : [];
      case "tool.input.started":
        this.#names.set(String(data.id), data.name === "patch" ? "apply_patch" : String(data.name));
        return [];
      case "tool.called": {
        const [id, name] = [String(data.id), this.#names.get(String(data.id)) ?? ""];
        const call = { id, name, input: data.input, parent: reply.parent, reply: asString(data.assistantMessageID) };
        reply.cut = undefined;
        return this.#hold(reply, this.#calls.call(call));
      }
      case "tool.progress": {
        const child = asObject(data.metadata).sessionID;
        if (child && this.#names.get(String(data.id)) === "subagent") this.#replyOf(child).parent = String(data.id);
        return [];
      }
      case "tool.success":
      case "tool.failed":
        return this.#hold(reply, this.#result(data, reply));
      case "step.ended":
      case "step.failed":
        reply.isSpeaking = false;
        reply.cut = cutShort(asString(data.finish)) ?? reply.cut;
        return reply.cut && reply.held.length === 0 ? usage : [...usage, ...release(reply)];
      case "compaction.ended":
      case "compaction.failed":
        return usage;
      case "retry.scheduled":
        return Number(data.attempt) > MAX_ATTEMPTS ? [...release(reply), ...failureOf(data, reply)] : [];
      case "execution.succeeded":
      case "execution.failed":
      case "execution.interrupted":
        this.#hasEnded ||= data.sessionID === this.sessionId;
        return [...release(reply), ...failureOf(data, reply)];
      default:
        return [];
    }
  }

  #hold(reply: Reply, events: AgentEvent[]): AgentEvent[] {
    reply.held.push(...events);
    const hasLoaded = reply.held.some((event) => event.type === "tool_call" && event.tool === "Skill");
    return reply.isSpeaking || (this.#endsAtLoad && hasLoaded) ? [] : release(reply);
  }

  #result(data: JsonObject, { parent }: Reply): AgentEvent[] {
    const [id, error, metadata] = [String(data.id), asObject(data.error), asObject(data.metadata)];
    const name = this.#names.get(id) ?? "";
    this.#names.delete(id);
    const texts = asArray(data.content).flatMap((part) => asString(asObject(part).text) ?? []);
    const output = asString(error.message) ?? texts.join("\n");
    const isError = Boolean(data.error ?? metadata.error ?? metadata.exit);
    const isDenied = error.type === "permission.rejected" || (isError && isRefused(output));
    // A script of its `execute` tool is how its model calls an MCP server, and can fetch too. Only the script's own output is reported.
    const inner = asArray(metadata.toolCalls).flatMap((each, index) => {
      const { tool, input, status } = asObject(each);
      const call = {
        id: `${id}.${index}`,
        name: tool === "fetch" ? "webfetch" : String(tool),
        input,
        parent,
        reply: asString(data.assistantMessageID),
      };
      return [...this.#calls.call(call), ...this.#calls.result(call.id, "", status !== "completed")];
    });
    const denied = isDenied ? [{ type: "denied" as const, tool: this.#calls.toolFor(name) }] : [];
    // The model that the call names may be at another provider of the user's.
    const wantsImage = name === "experimental_image_generate" && (!isError || output.includes("available image model"));
    // A trigger case asks only whether the skill loads.
    const unawaited = wantsImage && !this.#endsAtLoad ? [IMAGE_JOB] : [];
    return [...inner, ...denied, ...this.#calls.result(id, output, isError), ...unawaited];
  }
}

function release({ texts, held, parent }: Reply): AgentEvent[] {
  return [...texts.splice(0).map((text) => ({ type: "text" as const, text, parent })), ...held.splice(0)];
}

/** A subagent's counts too, or a skill would be blamed for what its provider did. */
function failureOf({ error, reason }: JsonObject, { cut }: Reply): AgentEvent[] {
  const { type, message, status, response } = asObject(error);
  const said = cut ?? asString(message) ?? (reason ? `OpenCode was interrupted (${String(reason)})` : undefined);
  if (!said) return [];
  const stated = FAULTS[String(type)] ?? faultOfStatus(asNumber(status));
  return [
    { type: "error", kind: faultOf(`${said} ${asString(asObject(response).body) ?? ""}`, stated), message: said },
  ];
}
