// Gemini CLI's own record of its conversations, which holds what its stream leaves out.
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { EventOf } from "../../core/event.js";
import { asArray, asObject, asString, type JsonObject, tryParseJson } from "../../core/json.js";
import type { Usage } from "../../core/usage.js";
import { readInside } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { splitLines } from "../../system/lines.js";
import { listAll } from "../../system/walk.js";
import { usageOf } from "./stream.js";

const WRAPPER = /^<untrusted_context[^>]*>\n(.*)\n<\/untrusted_context>$/s;
const SHELL_FOOTER = /(\n(Exit Code|Signal|Background PIDs|Process Group PGID): .*)+$/;
/** A result is recorded a moment after the stream has told of it. */
const RECORD_WAIT = { tries: 40, everyMs: 50 };

/** What each reply since a time took. The stream tells only at the end of a turn. */
export async function* repliesSince(time: number, sandbox: Sandbox): AsyncGenerator<Usage> {
  // A reply is written again as it grows.
  const replies = new Map<unknown, Usage>();
  for await (const { id, tokens, model, timestamp } of messagesWith("tokens", sandbox))
    if (tokens && Date.parse(String(timestamp)) >= time) replies.set(id, usageOf(asObject(tokens), asString(model)));
  yield* replies.values();
}

/** The stream has what a user is shown, which is nothing of a file or a subagent's answer, and no exit code. */
export async function asModelGotIt(result: EventOf<"tool_result">, sandbox: Sandbox): Promise<EventOf<"tool_result">> {
  for (let tries = 0; tries < RECORD_WAIT.tries; tries++) {
    for await (const { toolCalls } of messagesWith(result.id, sandbox)) {
      const call = asArray(toolCalls)
        .map(asObject)
        .find(({ id }) => id === result.id);
      if (!call?.result) continue;
      // A skill's body is not something that the agent found.
      if (call.name === "activate_skill") return result;
      const { output, exitCode = 0 } = outcomeOf(call);
      return { ...result, output, is_error: exitCode !== 0 };
    }
    await delay(RECORD_WAIT.everyMs);
  }
  return result;
}

/** Of a recorded call. Only a shell command has an exit code. */
export function outcomeOf({ name, result }: JsonObject): { output: string; exitCode?: number } {
  const response = asObject(asObject(asObject(asArray(result)[0]).functionResponse).response);
  const output = (asString(response.output ?? response.error) ?? "").replace(WRAPPER, "$1");
  if (name !== "run_shell_command") return { output };
  return {
    output: output.replace(SHELL_FOOTER, "").replace(/^Output: (\(empty\)$)?/, ""),
    exitCode: Number(/\nExit Code: (\d+)/.exec(SHELL_FOOTER.exec(output)?.[0] ?? "")?.[1] ?? 0),
  };
}

/** From the fresh HOME. Lines without `word` are not parsed. */
async function* messagesWith(word: string, sandbox: Sandbox): AsyncGenerator<JsonObject> {
  const folder = join(sandbox.home, ".gemini/tmp");
  for (const path of listAll(folder).filter((name) => /\/chats\/.*\.jsonl$/.test(name))) {
    for await (const { text } of splitLines(readInside(sandbox, join(folder, path)))) {
      if (!text.includes(word)) continue;
      const line = asObject(tryParseJson(text));
      yield* [line, ...asArray(asObject(line.$set).messages).map(asObject)];
    }
  }
}
