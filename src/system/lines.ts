import { KiB, LIMITS } from "../core/limits.js";
import { formatBytes } from "../core/text.js";

export class LineTooLong extends Error {
  constructor() {
    super(`one event passed the limit of ${formatBytes(LIMITS.eventBytes)}`);
  }
}

export interface Line {
  /** With its line end, if it had one. */
  text: string;
  /** False for a piece of a long line of plain text. */
  whole: boolean;
}

const PIECE_LENGTH = 64 * KiB;

/**
 * Splits a stream into lines in bounded memory. A line that may be a JSON object is held until it
 * ends, up to `maxLength`, after which `ifLonger` decides. Any other long line is handed on in pieces.
 */
export async function* splitLines(
  chunks: AsyncIterable<string> | Iterable<string>,
  maxLength: number = LIMITS.eventBytes,
  ifLonger: "throw" | "split" = "throw",
): AsyncGenerator<Line> {
  let pending = "";
  let whole = true;
  let mayBeJson = false;
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
      yield { text: pending + chunk.slice(start, end + 1), whole };
      [pending, whole, mayBeJson, start] = ["", true, false, end + 1];
    }
    pending += chunk.slice(start);
    if (pending.length < PIECE_LENGTH) continue;
    mayBeJson ||= whole && /^\s*\{/.test(pending);
    if (pending.length > maxLength && ifLonger === "throw") throw new LineTooLong();
    if (mayBeJson && pending.length <= maxLength) continue;
    yield { text: pending, whole: false };
    [pending, whole, mayBeJson] = ["", false, false];
  }
  if (pending) yield { text: pending, whole };
}
