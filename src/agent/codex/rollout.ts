import { join } from "node:path";
import type { AgentEvent, EventOf } from "../../core/event.js";
import { asArray, asObject, asString, type JsonObject, tryParseJson } from "../../core/json.js";
import { sumUsage, type Usage } from "../../core/usage.js";
import { listAll } from "../../system/walk.js";
import type { ConversationOptions } from "../agent.js";
import { named } from "../definition.js";
import { onceRecorded, Records } from "../headless/records.js";
import { callsOf, failure, readUsage, resultOf } from "./stream.js";
import { lostItem, unseenIn } from "./unseen.js";

/** Codex's own record of each thread, in the fresh HOME. It holds what the stream leaves out. */
export class Rollouts {
  readonly #session: ConversationOptions;
  readonly #folder: string;
  readonly #news: Records;
  readonly #subagents = new Set<string>();
  /** The main thread's patches share no id with those of the stream, so they are matched by their order. */
  readonly #patches: { records: Records; recorded: JsonObject[][]; streamed: Set<string> };
  /** Why a subagent's work cannot be graded. If its provider failed it, Codex only tells the main thread's model, which carries on. */
  #failure: string | undefined;
  #hasUntoldCalls = false;

  constructor(session: ConversationOptions) {
    this.#session = session;
    this.#folder = join(session.sandbox.home, ".codex/sessions");
    this.#news = new Records(session.sandbox);
    this.#patches = { records: new Records(session.sandbox), recorded: [], streamed: new Set() };
  }

  /** Notes a subagent that was started, and gives its type. */
  async adopt(thread: string): Promise<string | undefined> {
    this.#subagents.add(thread);
    return onceRecorded(this.#session.signal, async () => {
      for await (const { type, payload } of this.#lines(thread))
        if (type === "session_meta") return asString(asObject(payload).agent_role) ?? "default";
      return undefined;
    });
  }

  /** Of the main thread's latest Write or Edit, with the text that the stream leaves out. None if its patch is too long to read. */
  async inputOf(thread: string, { id, input }: EventOf<"tool_call">): Promise<JsonObject | undefined> {
    const { records, recorded, streamed } = this.#patches;
    const index = streamed.add(id).size - 1;
    const inputs = await onceRecorded(this.#session.signal, async () => {
      for await (const line of this.#lines(thread, records)) {
        const { type, item } = asObject(line.payload);
        const calls = type === "item_completed" && asObject(item).type === "FileChange" ? callsOf(asObject(item)) : [];
        if (calls.length > 0 || lostItem(line).type === "FileChange") recorded.push(calls.map((call) => call.input));
      }
      return recorded[index];
    });
    return inputs?.find(({ file_path }) => file_path === input.file_path);
  }

  /** What happened since the last time: subagents' work, then the main thread's explicit loads and questions. */
  async *news(thread: string | undefined): AsyncGenerator<AgentEvent> {
    // Those that a subagent started join the set as it is read.
    for (const subagent of this.#subagents) yield* this.#ofSubagent(subagent);
    if (thread === undefined) return;
    const questions: string[] = [];
    for await (const line of this.#lines(thread, this.#news)) {
      const payload = asObject(line.payload);
      if (line.type === "turn_context") yield { type: "init", model: asString(payload.model) };
      const text = payload.role === "user" ? asString(asObject(asArray(payload.content)[0]).text) : undefined;
      const name = /^<skill>\n<name>(.*)<\/name>/.exec(text ?? "")?.[1];
      if (name) yield { type: "skill", name: named(name, this.#session.definitions)?.name ?? name, explicit: true };
      if (payload.type !== "function_call" || payload.name !== "request_user_input_async") continue;
      const asked = asArray(asObject(tryParseJson(asString(payload.arguments) ?? "")).questions);
      questions.push(...asked.map((question) => asString(asObject(question).title) ?? ""));
    }
    if (this.#failure !== undefined) return yield failure(this.#failure);
    for (const text of questions) yield { type: "question", text, answer: await this.#session.answer(text) };
  }

  /** All that a thread has spent, with its model. */
  async totalOf(thread: string | undefined): Promise<Usage | undefined> {
    const spent: Usage[] = [];
    let model: string | undefined;
    for await (const { type, payload } of thread === undefined ? [] : this.#lines(thread)) {
      if (type === "turn_context") model = asString(asObject(payload).model);
      if (type === "token_usage_record") spent.push({ ...readUsage(asObject(asObject(payload).usage)), model });
    }
    return spent.length > 0 ? sumUsage(spent) : undefined;
  }

  async *unreportedOfSubagents(): AsyncGenerator<Usage> {
    for (const subagent of this.#subagents) {
      for await (const event of this.#ofSubagent(subagent)) {
        if (event.type === "usage") yield event;
        this.#hasUntoldCalls ||= event.type === "tool_call";
      }
    }
  }

  /** Why calls may be missing, by tool, once the conversation is over. */
  async unseen(offersTerminal: boolean): Promise<Record<string, string>> {
    const untold = this.#hasUntoldCalls && { "*": "Codex was stopped before it reported a subagent's calls" };
    return { ...(await unseenIn(this.#allLines(), offersTerminal)), ...untold };
  }

  async *#allLines(): AsyncGenerator<JsonObject> {
    const records = new Records(this.#session.sandbox);
    for (const file of listAll(this.#folder)) yield* records.unread(join(this.#folder, file));
  }

  async *#ofSubagent(parent: string): AsyncGenerator<AgentEvent> {
    for await (const line of this.#lines(parent, this.#news)) {
      if (lostItem(line).thread === parent) this.#failure ??= "Codex's record of a subagent's call is too long to read";
      const payload = asObject(line.payload);
      if (payload.type === "task_complete") {
        const text = asString(payload.last_agent_message);
        if (text) yield { type: "text", text, parent };
        yield { type: "tool_result", id: parent, output: text ?? "", is_error: Boolean(payload.error) };
        if (payload.error) this.#failure ??= asString(asObject(payload.error).message) ?? "a subagent failed";
      }
      // A subagent's file may begin with a copy of its parent's history.
      if (payload.thread_id !== parent) continue;
      const [item, usage] = [asObject(payload.item), asObject(payload.usage)];
      const child = item.type === "SubAgentActivity" && item.kind === "started" && asString(item.agent_thread_id);
      if (child && !this.#subagents.has(child))
        yield { type: "tool_call", id: child, parent, tool: "Task", input: { subagent_type: await this.adopt(child) } };
      const id = `${parent}-${String(item.id)}`;
      const calls = payload.type === "item_completed" ? callsOf(item) : [];
      for (const call of calls) yield { type: "tool_call", id, parent, ...call };
      if (calls.length > 0) yield resultOf(id, item);
      if (line.type !== "token_usage_record") continue;
      yield {
        type: "usage",
        ...readUsage(usage),
      };
    }
  }

  /** Those that `records` has not read yet, or else all. */
  async *#lines(thread: string, records = new Records(this.#session.sandbox)): AsyncGenerator<JsonObject> {
    const file = listAll(this.#folder).find((path) => path.endsWith(`${thread}.jsonl`));
    if (file !== undefined) yield* records.unread(join(this.#folder, file));
  }
}
