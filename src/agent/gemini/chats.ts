// Gemini CLI's own record of its conversations, which holds what its stream leaves out.
import { join } from "node:path";
import type { EventOf } from "../../core/event.js";
import { asArray, asObject, asString, asStrings, type JsonObject } from "../../core/json.js";
import { KiB } from "../../core/limits.js";
import type { Usage } from "../../core/usage.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { listAll } from "../../system/walk.js";
import type { ConversationOptions } from "../agent.js";
import { onceRecorded, Records } from "../headless/records.js";
import { usageOf } from "./stream.js";

type Result = EventOf<"tool_result">;

const ANY_CHAT = /\/chats\/.*\.jsonl$/;
/** A subagent's is one folder deeper. */
const MAIN_CHAT = /\/chats\/[^/]*\.jsonl$/;
const WRAPPER = /^<untrusted_context[^>]*>\n(.*)\n<\/untrusted_context>$/s;
const SHELL_FOOTER =
  /(\n(Exit Code|Signal|Background PIDs|Process Group PGID): (-?\d+|NaN)(, (\d+|NaN))*)+(?=(\n<\/untrusted_context>)?$)/;
const CANCELLED = /^Command was (automatically )?cancelled /;
/** What a shell gives for SIGTERM. */
const TERMINATED = 143;

/** What each reply since a time took. The stream tells only at the end of a turn. */
export async function* repliesSince(time: number, sandbox: Sandbox): AsyncGenerator<Usage> {
  // A reply is written again as it grows.
  const replies = new Map<unknown, Usage>();
  for await (const { id, tokens, model, timestamp } of messagesIn(sandbox, new Records(sandbox)))
    if (tokens && Date.parse(String(timestamp)) >= time) replies.set(id, usageOf(asObject(tokens), asString(model)));
  yield* replies.values();
}

/** The stream has what a user is shown, which is nothing of a file or a subagent's answer, and no exit code. */
export function asModelGotIt({
  sandbox,
  signal,
}: Pick<ConversationOptions, "sandbox" | "signal">): (result: Result) => Promise<Result> {
  const records = new Records(sandbox);
  /** The calls that have ended, by id, until the stream tells of them. */
  const ended = new Map<unknown, JsonObject>();
  return async (result) => {
    const call = await onceRecorded(signal, async () => {
      for await (const { toolCalls } of messagesIn(sandbox, records, MAIN_CHAT))
        for (const each of asArray(toolCalls).map(asObject)) if (each.result) ended.set(each.id, each);
      return ended.get(result.id);
    });
    ended.delete(result.id);
    // A skill's body is not something that the agent found.
    if (!call || call.name === "activate_skill") return result;
    const { output, exitCode } = outcomeOf(call);
    // The stream has the whole of a command's output, which the record cuts.
    return exitCode === undefined ? { ...result, output } : { ...result, is_error: exitCode !== 0 };
  };
}

/** Of a recorded call. Only a shell command has an exit code. */
export function outcomeOf({ name, result, resultDisplay }: JsonObject): { output: string; exitCode?: number } {
  const response = asObject(asObject(asObject(asArray(result)[0]).functionResponse).response);
  const output = (asString(response.output ?? response.error) ?? "").replace(WRAPPER, "$1");
  if (name !== "run_shell_command") return { output };
  if (CANCELLED.test(output)) return { output, exitCode: TERMINATED };
  // The command's last lines may look like the footer. What a user is shown has those alone, except in debug mode.
  const [ending = "", shown = ""] = [output, asString(resultDisplay) ?? textOfScreen(resultDisplay)].map(
    (text) => SHELL_FOOTER.exec(text.slice(-32 * KiB))?.[0],
  );
  const printed = shown !== ending && ending.startsWith(shown) ? shown : "";
  const footer = ending.slice(printed.length);
  const [code, signal] = ["Exit Code", "Signal"].map((label) => new RegExp(`\\n${label}: (\\d+)`).exec(footer)?.[1]);
  return {
    output: output.replace(SHELL_FOOTER, () => printed).replace(/^Output: (\(empty\)$)?/, ""),
    exitCode: signal ? 128 + Number(signal) : Number(code ?? 0),
  };
}

/** In a terminal, a command's output is recorded as rows of styled pieces. */
function textOfScreen(rows: unknown): string {
  const textOf = (row: unknown): string => asStrings(asArray(row).map((piece) => asObject(piece).text)).join("");
  return asArray(rows)
    .map((row) => textOf(row).trimEnd())
    .join("\n")
    .trimEnd();
}

async function* messagesIn(sandbox: Sandbox, records: Records, chats = ANY_CHAT): AsyncGenerator<JsonObject> {
  const folder = join(sandbox.home, ".gemini/tmp");
  for (const path of listAll(folder).filter((name) => chats.test(name))) {
    for await (const line of records.unread(join(folder, path)))
      yield* [line, ...asArray(asObject(line.$set).messages).map(asObject)];
  }
}
