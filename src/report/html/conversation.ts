import { subjectOf } from "../../core/event.js";
import { visible } from "../../core/markdown.js";
import { detach, oneLine, shorten } from "../../core/text.js";
import type { Step } from "../../store/transcript.js";
import type { Line } from "./data.js";

/** What an entry weighs before its text. */
const OVERHEAD = 80;
const HEAD_SHARE = 0.6;

/**
 * A transcript in about `budget` characters: its start, its end, and every step that a check cites.
 * What is left out is marked. It never holds more than that.
 */
export async function conversationOf(
  events: AsyncIterable<Step>,
  cited: Set<number>,
  budget: number,
): Promise<{ lines: Line[]; isShortened: boolean }> {
  const kept: Line[] = [];
  const tail: Line[] = [];
  const weigh = (line: Line): number => OVERHEAD + (line.text?.length ?? 0) + (line.subject?.length ?? 0);
  let [headRoom, tailRoom, isShortened] = [budget * HEAD_SHARE, budget * (1 - HEAD_SHARE), false];
  const drop = ({ step, last = step }: Line): void => {
    const gap = kept.at(-1);
    if (gap?.kind === "gap") gap.last = last;
    else kept.push({ kind: "gap", label: "", step, last });
    isShortened = true;
  };
  for await (const whole of linesOf(events, cited, budget / 4)) {
    const text = whole.text && visible(shorten(whole.text, budget / 4));
    const line = { ...whole, text, label: visible(oneLine(whole.label, 80)) };
    isShortened ||= (whole.text?.length ?? 0) > budget / 4;
    headRoom -= weigh(line);
    if (headRoom >= 0) {
      kept.push(line);
      continue;
    }
    tail.push(line);
    tailRoom -= weigh(line);
    while (tailRoom < 0 && tail.length > 1) {
      const oldest = tail.shift() ?? line;
      tailRoom += weigh(oldest);
      if (cited.has(oldest.step)) kept.push(oldest);
      else drop(oldest);
    }
  }
  return { lines: [...kept, ...tail], isShortened };
}

/** A program's output comes a line at a time. It is joined, except where a check points at one line. */
async function* linesOf(events: AsyncIterable<Step>, cited: Set<number>, longest: number): AsyncGenerator<Line> {
  let block: (Line & { text: string }) | undefined;
  for await (const event of events) {
    const output = event.type === "text" && event.stdout && !cited.has(event.step) ? event.text : undefined;
    if (block && output !== undefined && block.text.length + output.length <= longest) {
      block.text += output;
      block.last = event.step;
      continue;
    }
    if (block) yield block;
    block = output === undefined ? undefined : { step: event.step, kind: "agent", label: "Agent", text: output };
    const line = block ? undefined : lineOf(event);
    if (line) yield { step: event.step, ...line, subject: line.subject && visible(detach(oneLine(line.subject))) };
  }
  if (block) yield block;
}

function lineOf(event: Step): Omit<Line, "step"> | undefined {
  switch (event.type) {
    case "user":
      return { kind: "user", label: "User", text: event.text };
    case "text":
      return { kind: "agent", label: event.parent ? "Subagent" : "Agent", text: event.text };
    case "question":
      return {
        kind: "agent",
        label: "Question",
        text: `${event.text}\n\nAnswer: ${event.answer ?? "the case had none"}`,
      };
    case "tool_call": {
      const fields = Object.entries(event.input).map(
        ([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
      );
      const label = event.parent ? `${event.tool} (subagent)` : event.tool;
      return { kind: "tool", label, subject: subjectOf(event), text: fields.join("\n"), call: event.id };
    }
    case "tool_result":
      return {
        kind: "result",
        label: event.is_error ? "Error" : "Result",
        text: event.output,
        call: event.id,
        failed: event.is_error,
      };
    case "setup":
      return {
        kind: "tool",
        label: "Set-up",
        subject: event.command,
        text: `${event.command}\n\n${event.output}`,
        failed: event.exit_code !== 0,
      };
    case "stderr":
      return { kind: "tool", label: "Stderr", subject: event.text, text: event.text };
    case "hook":
      return {
        kind: "tool",
        label: "Hook",
        subject: `${event.decision}, exit ${event.exit_code}: ${event.command}`,
        text: `${event.command}\n\n${event.stderr}`,
      };
    case "network":
      return { kind: "note", label: event.allowed ? "Reached" : "Refused", subject: `${event.host} (${event.count})` };
    case "stub_call":
      return { kind: "note", label: "Stub", subject: `${event.command} ${event.args} (exit ${event.exit_code})` };
    case "skill":
      return { kind: "note", label: event.explicit ? "Skill invoked" : "Skill loaded", subject: event.name };
    case "resumed":
      return { kind: "note", label: "Resumed", subject: "by work in the background" };
    case "denied":
      return { kind: "note", label: "Denied", subject: event.tool, failed: true };
    case "init":
      return {
        kind: "note",
        label: "Started",
        subject: [event.model, ...(event.plugin_errors ?? [])].filter(Boolean).join("; "),
      };
    case "error":
      return { kind: "error", label: `Error (${event.kind})`, text: event.message };
    case "mcp_call":
    case "mcp_tools":
    case "usage":
      return undefined;
  }
}
