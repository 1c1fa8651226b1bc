import { splitLines } from "../../../system/lines.js";

/** Whole lines, however long. Node's own reader also ends one at U+2028, which JSON may hold. */
export async function* linesOf(stream: NodeJS.ReadableStream): AsyncGenerator<string, undefined> {
  let line = "";
  for await (const { text } of splitLines(stream.setEncoding("utf8") as AsyncIterable<string>)) {
    line += text;
    if (!line.endsWith("\n")) continue;
    yield line;
    line = "";
  }
}
