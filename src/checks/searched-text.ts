import { mcpToolName, resultText } from "../core/mcp.js";
import type { Grade } from "../core/outcome.js";
import { quote, startOfText } from "../core/text.js";
import { isLoading } from "../evidence/loading.js";
import type { Observation, ReplyPart } from "../evidence/observation.js";
import type { Step } from "../store/transcript.js";
import { passIf, skipped } from "./grades.js";
import { searchText } from "./search.js";
import { TARGET_NAMES } from "./wording.js";

export type SearchTarget = keyof typeof TARGET_NAMES;

type Pieces = AsyncGenerator<Step<{ text: string }>>;

/** What `look` finds. That part of the reply comes `first`, so that a test of all its text is not broken by what was shown before. */
export async function lookIn<Found>(
  seen: Observation,
  { target = "result", first }: { target?: SearchTarget; first: ReplyPart },
  look: (pieces: Pieces) => Promise<Found>,
  isFound: (found: Found) => boolean,
): Promise<Found> {
  if (target === "result" && !(await seen.isOneMessage())) {
    const found = await look(seen.text(first));
    if (isFound(found)) return found;
  }
  return look(searchedText(seen, target));
}

/** The text that a check's `target` names, in pieces. */
async function* searchedText(seen: Observation, target: SearchTarget): Pieces {
  if (target === "created_files") yield { text: seen.created().join("\n"), step: 1 };
  else if (target === "mock_calls") yield* mockCalls(seen);
  else if (target === "trace") yield* trace(seen);
  else yield* seen.text(target);
}

/** One JSON message a line, shaped as Claude Code streams them, since that is what such patterns expect. */
async function* trace(seen: Observation): Pieces {
  // Some agents load a skill by printing it. Its own text is nothing that the agent did.
  const loads = new Set<string>();
  for await (const event of seen.events()) {
    if (event.type === "tool_call" && isLoading(event)) loads.add(event.id);
    const line = (role: string, block: object): Step<{ text: string }> => ({
      text: `${JSON.stringify({ type: role, message: { role, content: [block] } })}\n`,
      step: event.step,
    });
    if (event.type === "text") yield line("assistant", { type: "text", text: event.text });
    if (event.type === "tool_call")
      yield line("assistant", { type: "tool_use", id: event.id, name: event.tool, input: event.input });
    if (event.type === "tool_result")
      yield line("user", {
        tool_use_id: event.id,
        type: "tool_result",
        content: loads.has(event.id) && !event.is_error ? "" : event.output,
        is_error: event.is_error,
      });
  }
}

/** One call a line, as `claude plugin eval` lists them. */
async function* mockCalls(seen: Observation): Pieces {
  for await (const event of seen.events()) {
    if (event.type !== "mcp_call" || !event.mocked) continue;
    const { server, plugin, input, result, step } = event;
    const outcome = result.isError ? { isError: true, verdict: "tool_error" } : { verdict: "ok" };
    const call = { tool: mcpToolName(server, event.tool, plugin), input, output: resultText(result), ...outcome };
    yield { text: `${JSON.stringify(call)}\n`, step };
  }
}

export async function gradeSearch(
  seen: Observation,
  regex: RegExp,
  wanted: string,
  { target = "result", negate = false }: { target?: SearchTarget; negate?: boolean },
): Promise<Grade> {
  const { excerpt, step, isCertain } = await lookIn(
    seen,
    { target, first: "message" },
    (pieces) => searchText(pieces, regex),
    (found) => found.excerpt !== undefined,
  );
  const part = TARGET_NAMES[target];
  if (!isCertain) return skipped(`${part} is too long for ${wanted} to be decided`);
  if (excerpt !== undefined) return passIf(!negate, `${part} has ${quote(excerpt, 140)}`, step);
  const { text } = await startOfText(searchedText(seen, target), 400);
  return passIf(negate, text.trim() ? `${wanted} is not in ${part}: ${quote(text, 120)}` : `${part} is empty`);
}
