// What neither Codex's stream nor its rollouts tell of a trial, though the rollouts show that it may have happened.
import { asObject, asString, type JsonObject } from "../../core/json.js";

/** The start of an item's line, with its thread and its type. */
const ITEM = /"type":"item_completed","thread_id":"([^"]*)".*?"item":\{"type":"(\w+)"/;
const TYPED = "Codex does not report what its model types into a terminal";
const TOO_LONG = "Codex's record of a patch is too long to read";

/** The thread and the type of an item whose line is too long to read. */
export function lostItem({ tooLong }: JsonObject): { thread?: string; type?: string } {
  const [, thread, type] = ITEM.exec(asString(tooLong) ?? "") ?? [];
  return { thread, type };
}

/** Why calls may be missing, by tool. Of a script that calls tools, only the source is recorded. */
export async function unseenIn(
  lines: AsyncIterable<JsonObject>,
  offersTerminal: boolean,
): Promise<Record<string, string>> {
  let [hasTerminal, mayType, hasLostPatch] = [false, false, false];
  for await (const line of lines) {
    const { type, name, input, arguments: args } = asObject(line.payload);
    const call = type === "function_call" || type === "custom_tool_call" ? `${name} ${input ?? args}` : "";
    // A command with no terminal has no input either.
    hasTerminal ||= offersTerminal && /\btty\b(?!\W*false)/.test(call);
    // Neither waiting for output nor Ctrl-C starts anything.
    mayType ||= call.includes("write_stdin") && /\bchars\b(?!["']?\s*:\s*(["'])(\\(u00|x)03)?\1)/.test(call);
    hasLostPatch ||= lostItem(line).type === "FileChange";
  }
  return { ...(hasTerminal && mayType && { Bash: TYPED }), ...(hasLostPatch && { Write: TOO_LONG, Edit: TOO_LONG }) };
}
