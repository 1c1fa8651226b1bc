import { join } from "node:path";
import type { AgentEvent } from "../../core/event.js";
import { asArray, asObject, asString, type JsonObject, tryParseJson } from "../../core/json.js";
import { sumUsage, type Usage } from "../../core/usage.js";
import { listAll } from "../../system/walk.js";
import type { ConversationOptions } from "../agent.js";
import { named } from "../definition.js";
import { onceRecorded, recordsIn } from "../headless/records.js";
import { callsOf, failure, readUsage, resultOf } from "./stream.js";

/** Codex's own record of each thread, in the fresh HOME. It holds what the stream leaves out. */
export class Rollouts {
  readonly #session: ConversationOptions;
  readonly #folder: string;
  /** How many lines of each thread have been turned into events. */
  readonly #linesRead = new Map<string, number>();
  readonly #subagents = new Set<string>();
  /** How often the stream has told of a change to each file. */
  readonly #changes = new Map<unknown, number>();
  /** Why a subagent's provider failed it. Codex only tells the main thread's model, which carries on. */
  #failure: string | undefined;

  constructor(session: ConversationOptions) {
    this.#session = session;
    this.#folder = join(session.sandbox.home, ".codex/sessions");
  }

  /** Notes a subagent that was started, and gives its type. */
  async adopt(thread: string): Promise<string | undefined> {
    this.#subagents.add(thread);
    return this.#awaitNth(thread, 0, ({ type, payload }) =>
      type === "session_meta" ? (asString(asObject(payload).agent_role) ?? "default") : undefined,
    );
  }

  /** The input of the main thread's next Write or Edit of a file, with the text that the stream leaves out. */
  nextChange(thread: string, path: unknown): Promise<JsonObject | undefined> {
    const earlier = this.#changes.get(path) ?? 0;
    this.#changes.set(path, earlier + 1);
    return this.#awaitNth(thread, earlier, ({ payload }) => {
      const { type, item } = asObject(payload);
      const calls = type === "item_completed" && asObject(item).type === "FileChange" ? callsOf(asObject(item)) : [];
      return calls.find(({ input }) => input.file_path === path)?.input;
    });
  }

  /** What happened since the last time: subagents' work, then the main thread's explicit loads and questions. */
  async *news(thread: string | undefined): AsyncGenerator<AgentEvent> {
    // Those that a subagent started join the set as it is read.
    for (const subagent of this.#subagents) yield* this.#ofSubagent(subagent);
    if (thread === undefined) return;
    const questions: string[] = [];
    for await (const line of this.#unread(thread)) {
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
      for await (const event of this.#ofSubagent(subagent)) if (event.type === "usage") yield event;
    }
  }

  async *#ofSubagent(parent: string): AsyncGenerator<AgentEvent> {
    for await (const line of this.#unread(parent)) {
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

  /** What `pick` finds in a thread's lines after it has found `earlier` others. */
  #awaitNth<T>(thread: string, earlier: number, pick: (line: JsonObject) => T | undefined): Promise<T | undefined> {
    return onceRecorded(this.#session.signal, async () => {
      let count = 0;
      for await (const line of this.#lines(thread)) {
        const found = pick(line);
        if (found !== undefined && count++ === earlier) return found;
      }
      return undefined;
    });
  }

  async *#unread(thread: string): AsyncGenerator<JsonObject> {
    const known = this.#linesRead.get(thread) ?? 0;
    let count = 0;
    for await (const line of this.#lines(thread)) if (++count > known) yield line;
    this.#linesRead.set(thread, count);
  }

  async *#lines(thread: string): AsyncGenerator<JsonObject> {
    const file = listAll(this.#folder).find((path) => path.endsWith(`${thread}.jsonl`));
    if (file !== undefined) yield* recordsIn(this.#session.sandbox, join(this.#folder, file));
  }
}
