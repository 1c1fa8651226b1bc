// Grades what stored evidence could get wrong, while the trial's sandbox and its secrets are still at hand.

import { join } from "node:path";
import type { GradingContext } from "../checks/define.js";
import { listOf, skipped } from "../checks/grades.js";
import { type CheckPart, walk, whySkipped } from "../core/check.js";
import { type Grade, isGraded } from "../core/outcome.js";
import { MASK, type Masker, mapStrings, tokensIn } from "../core/secrets.js";
import type { Evidence } from "../core/trial.js";
import type { EndState } from "../evidence/end-state.js";
import { Observation } from "../evidence/observation.js";
import { Checkpoint } from "../sandbox/checkpoint.js";
import { relativePosix } from "../system/paths.js";
import { endingSettles, type GradingHost, gradeByType, keyOf, missedUnmasked } from "./grade.js";
import { maskRubric, type Rubric } from "./rubric.js";
import { gradeOnReply, type ReplyContext } from "./whole-reply.js";

type Host = Pick<GradingHost, "blobs" | "policy" | "types" | "masker" | "signal">;

type Context = Omit<GradingContext, keyof ReplyContext>;

/** A check as its author wrote it, and as stored evidence is graded against it. */
interface Part {
  written: CheckPart;
  masked: CheckPart;
}

/** The grades to keep with the evidence, by `keyOf` their check. */
export async function gradeEndState(rubric: Rubric, end: EndState, host: Host): Promise<Record<string, Grade>> {
  if (endingSettles(rubric, end.evidence)) return {};
  const maskedParts = partsOf(maskRubric(rubric, host.masker));
  const parts = partsOf(rubric)
    .map((written, index) => ({ written, masked: maskedParts[index] ?? written }))
    .filter(({ written }) => walk(written).length === 1 && host.types.get(written.type)?.grade);
  const commands = parts.filter(({ written }) => runsInSandbox(written));
  const others = end.originals.size > 0 ? parts.filter((part) => !commands.includes(part)) : [];
  if (commands.length + others.length === 0) return {};

  const real = new Observation(end.evidence, host.blobs, end.originals);
  const mask = host.masker.sparing(tokensIn(rubric.checks)).text;
  return Object.fromEntries([
    ...(await gradeUnmasked(others, real, host)),
    ...(await runCommands(
      commands,
      { ...contextFor(real, host), live: { sandbox: end.sandbox, mask, tests: end.tests } },
      end,
      host,
    )),
  ]);
}

/** What to keep as the evidence's `sawUnmasked`. A check is known both as written and as masked. */
export function sawUnmasked(rubric: Rubric, masker: Masker): string[] {
  return [...new Set([rubric, maskRubric(rubric, masker)].flatMap(partsOf).map(keyOf))];
}

function partsOf({ checks }: Rubric): CheckPart[] {
  return checks.filter((check) => !whySkipped(check, true)).flatMap(walk);
}

function runsInSandbox({ type }: CheckPart): boolean {
  return type === "command" || type === "verifier";
}

/** A container cannot be rebuilt from its evidence, so a command that was not run in it takes a new trial. */
export function needsItsContainer(rubric: Rubric, { image, grades = {} }: Evidence): boolean {
  return image !== undefined && partsOf(rubric).some((part) => runsInSandbox(part) && !grades[keyOf(part)]);
}

/** Masking cannot be undone, so a check that did not see the real text takes a new trial. */
export function needsUnmaskedText(rubric: Rubric, evidence: Evidence): boolean {
  return evidence.sawUnmasked !== undefined && partsOf(rubric).some((part) => missedUnmasked(part, evidence));
}

function contextFor(seen: Observation, { policy, signal, types }: Host): Context {
  const context: Context = {
    seen,
    policy,
    signal,
    gradePart: (part) => gradeOnReply(seen, (given) => gradeByType(part, types, { ...context, ...given })),
  };
  return context;
}

/** Only the outcomes that masking would change. Their reasons are left out, since they may quote a piece of a secret. */
async function gradeUnmasked(parts: Part[], real: Observation, host: Host): Promise<[string, Grade][]> {
  const seen = new Observation(real.evidence, host.blobs);
  const grades: [string, Grade][] = [];
  for (const { written, masked } of parts) {
    if (JSON.stringify(written.params).search(MASK) >= 0) continue;
    const { outcome, step } = await contextFor(real, host).gradePart(written);
    if (!isGraded(outcome) || outcome === (await contextFor(seen, host).gradePart(masked)).outcome) continue;
    const reason = `it ${outcome === "pass" ? "holds" : "does not hold"} for the real text, in which a secret has since been masked`;
    grades.push([keyOf(masked), { outcome, reason, step }]);
  }
  return grades;
}

/** What one command changes is put back before the next, so each sees what the agent left. */
async function runCommands(
  parts: Part[],
  context: Context,
  { sandbox }: EndState,
  { types }: Host,
): Promise<[string, Grade][]> {
  const distinct = new Map(parts.map(({ written, masked }) => [keyOf(masked), written]));
  const { seen } = context;
  const mayRunAgain = distinct.size > 1 || (distinct.size === 1 && !(await seen.isOneMessage()));
  const checkpoint = mayRunAgain ? new Checkpoint(sandbox, storedCopies(seen, sandbox.workspace)) : undefined;
  // A rubric that came over a queue has masks in place of the variables' values.
  const unmask = (text: string): string => text.replace(MASK, (mask, name: string) => sandbox.variables[name] ?? mask);
  const grades: [string, Grade][] = [];
  let lost: string[] = [];
  let hasRun = false;
  const run = async (part: CheckPart, given: ReplyContext): Promise<Grade> => {
    if (hasRun && lost.length === 0) lost = checkpoint?.rollBack() ?? [];
    hasRun = true;
    const changed = listOf(lost.map((path) => relativePosix(sandbox.workspace, path)));
    if (lost.length > 0) return skipped(`an earlier check's command changed ${changed}, which could not be put back`);
    const grade = await gradeByType(mapStrings(part, unmask), types, { ...context, ...given });
    await sandbox.stopProcesses();
    return grade;
  };
  sandbox.restorePath();
  try {
    for (const [key, part] of distinct) {
      const grade = await gradeOnReply(seen, (given) => run(part, given));
      grades.push([key, { ...grade, reason: context.live?.mask(grade.reason) ?? grade.reason }]);
    }
  } finally {
    await checkpoint?.dispose();
  }
  return grades;
}

/** The files whose very bytes are in the evidence. */
function storedCopies({ after, blobs }: Observation, workspace: string): Map<string, string> {
  const copies = new Map<string, string>();
  for (const [path, entry] of after) {
    if (entry.kind === "file" && !entry.omitted && !entry.masked)
      copies.set(join(workspace, path), blobs.pathOf(entry.hash));
  }
  return copies;
}
