import type { JsonObject } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import { startOfText } from "../core/text.js";
import { NotStored, type Observation } from "./observation.js";

export interface ToolCall {
  /** Under Claude Code's name for it, on every agent. */
  tool: string;
  input: JsonObject;
  /** Its place in the transcript, counting from 1. */
  step: number;
}

/** A finished trial, in the simplest form. What was too large to keep makes the check `skipped`. */
export interface TrialView {
  /** The agent's final reply. */
  reply(): Promise<string>;
  calls(): Promise<ToolCall[]>;
  /** The files of the workspace as the agent left it, by path. */
  files(): string[];
  /** The paths that the agent created, changed or removed. */
  changed(): string[];
  /** A text file, or what a document says. Undefined if there is no such file. */
  read(path: string): Promise<string | undefined>;
}

export interface GivenReply {
  pieces(): AsyncIterable<{ text: string }>;
  /** Set once the check may have read it. Such a check can be graded again, on a part of the reply. */
  read?: "surely" | "perhaps";
}

export function viewOf(seen: Observation, reply: GivenReply): TrialView {
  return {
    async reply() {
      reply.read = "surely";
      const { text, isWhole } = await startOfText(reply.pieces(), LIMITS.eventBytes);
      if (!isWhole) throw new NotStored("the reply is too long to be read whole");
      return text;
    },
    async calls() {
      const calls: ToolCall[] = [];
      for await (const { tool, input, step } of seen.calls()) calls.push({ tool, input, step });
      return calls;
    },
    files: () => seen.files(),
    changed: () => seen.changes.map(({ path }) => path),
    read: async (path) => (seen.fileAt(seen.recordedPath(path)) ? seen.contentOf(seen.recordedPath(path)) : undefined),
  };
}
