// Where a check's command runs: in the trial's own sandbox, or later in a copy made from the evidence.

import { appendFileSync, chmodSync, createWriteStream, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Grade } from "../core/outcome.js";
import type { Observation } from "../evidence/observation.js";
import type { GivenReply } from "../evidence/trial-view.js";
import { attachMounts } from "../sandbox/mounts.js";
import { clearWay, restoreTree } from "../sandbox/restore.js";
import { type Sandbox, type SandboxPolicy, withSandbox } from "../sandbox/sandbox.js";
import { readStart, statOf } from "../system/files.js";
import type { GradingContext } from "./define.js";
import { listOf, skipped } from "./grades.js";

const READS_TIMES = /\s-(nt|ot|newer\w*|[acm](min|time))\s|\b(stat|make|\w*mtime\w*)\b/i;
const REFRESH_SECONDS = 30;

export interface TrialFiles {
  /** The variables that name them. */
  env: Record<string, string>;
  /** Whether the disk shows that the reply has been read. */
  readOfReply(): GivenReply["read"];
}

/** Writes the reply and the transcript outside the workspace. */
export async function writeTrialFiles(context: GradingContext, sandbox: Sandbox): Promise<TrialFiles> {
  const place = (name: string): string => clearWay(sandbox, join(sandbox.tmp, ".trial", name));
  const [reply, transcript] = [place("reply.txt"), place("transcript.jsonl")];
  writeFileSync(reply, "");
  for await (const { text } of context.reply.pieces()) appendFileSync(reply, text);
  await pipeline(linesOf(context.seen), createWriteStream(transcript));
  return { env: { SKILLTRIAL_REPLY: reply, SKILLTRIAL_TRANSCRIPT: transcript }, readOfReply: watchReads(reply) };
}

/** By the file's time of access, which not every disk keeps. */
function watchReads(file: string): () => GivenReply["read"] {
  const reset = (): void => utimesSync(file, 0, new Date());
  const isRead = (): boolean => statOf(file)?.atimeMs !== 0;
  reset();
  readStart(file, 1);
  if (!isRead()) return () => "perhaps";
  reset();
  return () => (isRead() ? "surely" : undefined);
}

async function* linesOf(seen: Observation): AsyncGenerator<string> {
  for await (const { step: _, ...event } of seen.events()) yield `${JSON.stringify(event)}\n`;
}

/** Grades in a workspace that is rebuilt from the evidence, unless that would differ in a way that could decide. */
export async function inRebuiltCopy(
  script: string,
  { seen, policy, signal }: GradingContext,
  grade: (sandbox: Sandbox) => Promise<Grade>,
): Promise<Grade> {
  const flaw = whyUnfaithful(script, seen, policy);
  if (flaw) return skipped(`a rebuilt copy of the workspace ${flaw}; run the case again with --no-cache`);
  const rebuildAndGrade = async (sandbox: Sandbox): Promise<Grade> => {
    restoreTree(seen.blobs, seen.after, sandbox);
    const absent = attachMounts(seen.evidence.mounts ?? [], sandbox, seen.blobs);
    if (absent.length > 0)
      return skipped(`the trial had ${listOf([...new Set(absent)])} mounted, which is no longer there`);
    restoreTimesAndModes(seen, sandbox);
    // The index knows each file by its inode, and would call every copy modified.
    if (seen.after.has(".git/index"))
      await sandbox.shell("git update-index -q --refresh", { timeoutMs: REFRESH_SECONDS * 1000, signal });
    const result = await grade(sandbox);
    return { ...result, reason: `${result.reason} (in a rebuilt copy of the workspace)` };
  };
  return withSandbox({ ...policy, network: seen.evidence.network }, rebuildAndGrade, dirname(seen.evidence.workspace));
}

function whyUnfaithful(script: string, { after, evidence }: Observation, policy: SandboxPolicy): string | undefined {
  if (evidence.image) return "lacks the rest of the trial's container";
  if (evidence.network && !policy.canLimitNetwork) return "would not have the trial's network limit";
  const filesThatAre = (flag: "omitted" | "masked"): string[] =>
    [...after].flatMap(([path, entry]) => (entry.kind === "file" && entry[flag] ? [path] : []));
  // A command may pass for the very reason that a file is missing, as `! grep -r` does.
  const [omitted, masked] = [filesThatAre("omitted"), filesThatAre("masked")];
  if (omitted.length > 0) return `lacks ${listOf(omitted)}, too large to keep as evidence or not named in UTF-8`;
  if (masked.length > 0) return `has a secret masked in ${listOf(masked)}`;
  return !evidence.times && READS_TIMES.test(script) ? "lacks the times of its files, which were not kept" : undefined;
}

/** Files that the agent did not change are older than all that it did. */
function restoreTimesAndModes({ after, evidence }: Observation, { workspace }: Sandbox): void {
  const times = new Map(Object.entries(evidence.times ?? {}));
  const earliest = Math.min(Date.now(), ...times.values()) - 1000;
  const entries = [...after].filter(([path]) => !evidence.mounts?.some(({ at }) => at === path));
  for (const [path, entry] of entries) {
    const seconds = (times.get(path) ?? earliest) / 1000;
    if (entry.kind === "file") utimesSync(join(workspace, path), seconds, seconds);
  }
  for (const [path, entry] of entries.sort(([a], [b]) => b.length - a.length))
    if (entry.kind === "dir" && entry.mode !== undefined) chmodSync(join(workspace, path), entry.mode);
}
