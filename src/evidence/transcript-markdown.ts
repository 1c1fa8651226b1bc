import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { subjectOf } from "../core/event.js";
import { KiB } from "../core/limits.js";
import { codeBlock, codeSpan, inline } from "../core/markdown.js";
import { Masker } from "../core/secrets.js";
import { formatBytes, oneLine, shorten } from "../core/text.js";
import { isGitData } from "../core/tree.js";
import type { Step } from "../store/transcript.js";
import type { Observation } from "./observation.js";

/** Stored files keep their token-like texts, so that commands can be run on them. */
const TOKEN_MASKER = new Masker();
const FILES_SHOWN = 100;
const FILE_LENGTH = 8 * KiB;

/** Writes a trial for people to read: every step with its whole output, then the final state. */
export async function writeTranscript(file: string, title: string, seen: Observation): Promise<void> {
  mkdirSync(dirname(file), { recursive: true });
  const descriptor = openSync(file, "w");
  let pending = `# ${inline(title)}\n\n`;
  const write = (text: string): void => {
    pending += `${text}\n\n`;
    if (pending.length < 64 * KiB) return;
    writeFileSync(descriptor, pending);
    pending = "";
  };
  try {
    for await (const event of joinOutput(seen.events())) {
      const section = renderStep(event);
      if (section) write(`### ${event.step}. ${section}`);
    }
    for (const part of finalState(seen)) write(part);
    writeFileSync(descriptor, pending.slice(0, -1));
  } finally {
    closeSync(descriptor);
  }
}

/** A program's output comes a line at a time, and reads better in blocks. */
async function* joinOutput(events: AsyncIterable<Step>): AsyncGenerator<Step> {
  let block: Extract<Step, { type: "text" }> | undefined;
  for await (const event of events) {
    const isOutput = event.type === "text" && event.stdout === true;
    if (block && isOutput && block.text.length < 64 * KiB) {
      block.text += event.text;
      continue;
    }
    if (block) yield block;
    block = isOutput ? event : undefined;
    if (!isOutput) yield event;
  }
  if (block) yield block;
}

function renderStep(event: Step): string | undefined {
  switch (event.type) {
    case "setup":
      return `Set-up${event.exit_code === 0 ? "" : event.exit_code === null ? " (timed out)" : ` (exit ${event.exit_code})`}\n\n${codeBlock(`$ ${event.command}\n${event.output}`, "console")}`;
    case "user":
      return `User\n\n${codeBlock(event.text)}`;
    case "init":
      return event.model && `Model: ${codeSpan(event.model)}`;
    case "skill":
      return `Skill ${codeSpan(event.name)} ${event.explicit ? "invoked by name" : "loaded"}`;
    case "text":
      return `${event.parent ? "Subagent" : "Agent"}\n\n${codeBlock(event.text)}`;
    case "tool_call": {
      const isCommand = event.tool === "Bash" && typeof event.input.command === "string";
      const input = isCommand
        ? codeBlock(subjectOf(event), "sh")
        : codeBlock(JSON.stringify(event.input, null, 2), "json");
      return `${inline(event.tool)}${event.parent ? " (in a subagent)" : ""}\n\n${input}`;
    }
    case "tool_result":
      return `${event.is_error ? "Failed" : "Output"}\n\n${codeBlock(event.output)}`;
    case "question":
      return `Question\n\n${codeBlock(event.text)}\n\n${event.answer === null ? "The case has no answer." : `Answer: ${inline(event.answer)}`}`;
    case "hook":
      return `Hook: ${event.decision} (exit ${event.exit_code})\n\n${codeBlock(event.command, "sh")}`;
    case "network":
      return `Network: ${inline(event.host)} was ${event.allowed ? "reached" : "refused"} (${event.count})`;
    case "stub_call":
      return `Stub (exit ${event.exit_code})\n\n${codeBlock(`${event.command} ${event.args}`, "sh")}`;
    case "resumed":
      return "Resumed by work in the background";
    case "denied":
      return `${inline(event.tool)} was not allowed`;
    case "error":
      return `Error (${event.kind})\n\n${codeBlock(event.message)}`;
    case "stderr":
      return `Standard error\n\n${codeBlock(event.text)}`;
    case "mcp_call":
    case "mcp_tools":
    case "usage":
      return undefined;
  }
}

function* finalState(seen: Observation): Generator<string> {
  const { ending } = seen.evidence;
  const changes = seen.changes.filter(({ path }) => !isGitData(path));
  const gitChanges = seen.changes.length - changes.length;
  yield "## Final state";
  yield ending.status === "completed" ? "The agent finished." : `The trial ended early: ${inline(ending.reason)}`;
  if (seen.changes.length === 0) yield "No file was changed.";
  for (const { path, change } of changes.slice(0, FILES_SHOWN)) {
    const entry = seen.fileAt(path);
    yield `### ${codeSpan(path)} ${change}${entry ? ` (${formatBytes(entry.size)})` : ""}`;
    const content = entry && !entry.omitted ? seen.read(path) : undefined;
    if (entry?.omitted) yield "Too large to keep as evidence.";
    if (content && !content.includes("\0")) yield codeBlock(shorten(TOKEN_MASKER.text(content), FILE_LENGTH));
  }
  if (changes.length > FILES_SHOWN) yield `${changes.length - FILES_SHOWN} more files changed.`;
  if (gitChanges > 0) yield `${gitChanges} of git's own files changed.`;
}

/** A trial in a few lines, for history: its commands and its reply. */
export async function digestOf(seen: Observation): Promise<string> {
  const calls: string[] = [];
  let count = 0;
  for await (const call of seen.calls()) {
    if (++count <= 30) calls.push(`${call.tool === "Bash" ? "$" : call.tool} ${oneLine(subjectOf(call), 160)}`);
  }
  if (count > calls.length) calls.push(`[… ${count - calls.length} more calls …]`);
  const { text, isWhole } = await seen.reply(1500);
  const digest = [calls.join("\n"), isWhole ? text : `${text} […]`].filter(Boolean).join("\n\n");
  return codeBlock(digest.replaceAll(seen.evidence.workspace, ".") || "(nothing)");
}
