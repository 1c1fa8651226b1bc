// An agent's own record of a session, in the fresh HOME, which holds what its stream leaves out.
import { setTimeout as delay } from "node:timers/promises";
import { isObject, type JsonObject, tryParseJson } from "../../core/json.js";
import { KiB, LIMITS } from "../../core/limits.js";
import { readInside } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { statOf } from "../../system/files.js";
import { splitLines } from "../../system/lines.js";

const WAIT = { tries: 40, everyMs: 50 };

/** Reads files of JSON lines as they grow, each from where its last reading stopped. A file that has been replaced is read anew. */
export class Records {
  readonly #sandbox: Sandbox;
  readonly #bytesRead = new Map<string, number>();

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
  }

  /** A line counts once it has ended. One that is too long, as with a large PDF in it, is `{ tooLong: <its start> }`. */
  async *unread(file: string): AsyncGenerator<JsonObject> {
    const key = `${statOf(file)?.ino} ${file}`;
    let bytes = this.#bytesRead.get(key) ?? 0;
    let start: string | undefined;
    const chunks = readInside(this.#sandbox, file, bytes);
    for await (const { text, whole } of splitLines(chunks, LIMITS.eventBytes, "split")) {
      bytes += Buffer.byteLength(text);
      start ??= text.slice(0, KiB);
      if (!text.endsWith("\n")) continue;
      this.#bytesRead.set(key, bytes);
      const record = whole ? tryParseJson(text) : { tooLong: start };
      start = undefined;
      if (isObject(record)) yield record;
    }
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
