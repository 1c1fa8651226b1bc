// An agent's own record of a session, in the fresh HOME, which holds what its stream leaves out.
import { setTimeout as delay } from "node:timers/promises";
import { isObject, type JsonObject, tryParseJson } from "../../core/json.js";
import { LIMITS } from "../../core/limits.js";
import { readInside } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { splitLines } from "../../system/lines.js";

const WAIT = { tries: 40, everyMs: 50 };

/** The lines that hold `word`. One that is too long, as with a large PDF in it, is passed over. */
export async function* recordsIn(sandbox: Sandbox, file: string, word = ""): AsyncGenerator<JsonObject> {
  for await (const { text, whole } of splitLines(readInside(sandbox, file), LIMITS.eventBytes, "split")) {
    const record = whole && text.includes(word) && tryParseJson(text);
    if (isObject(record)) yield record;
  }
}

/** Looks again for a moment, since a record may lag behind the stream. */
export async function onceRecorded<T>(signal: AbortSignal, look: () => Promise<T | undefined>): Promise<T | undefined> {
  for (let tries = 0; tries < WAIT.tries && !signal.aborted; tries++) {
    const found = await look();
    if (found !== undefined) return found;
    await delay(WAIT.everyMs);
  }
  return undefined;
}
