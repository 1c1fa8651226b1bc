import { join } from "node:path";
import type { EventOf } from "../../core/event.js";
import { asObject, asString } from "../../core/json.js";
import { cutShort } from "../../model/faults.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { Records } from "../headless/records.js";

/**
 * An error if a reply in words was cut short, which only Copilot CLI's own record of the session tells. It may ask
 * the model to go on, but then reports the last piece alone as the answer.
 */
export async function* cutReplies(sandbox: Sandbox, session: string | undefined): AsyncGenerator<EventOf<"error">> {
  if (session === undefined) return;
  const file = join(sandbox.home, ".copilot/session-state", session, "events.jsonl");
  for await (const { type, data } of new Records(sandbox).unread(file)) {
    const { finishReason, numToolCalls } = asObject(asObject(data).usage);
    const message = type === "session.usage_record" && !numToolCalls && cutShort(asString(finishReason));
    if (message) return yield { type: "error", kind: "other", message };
  }
}
