import type { JsonModel } from "../agent/json-model.js";
import type { GradingContext } from "../checks/define.js";
import { skipped } from "../checks/grades.js";
import type { CheckTypes } from "../checks/index.js";
import { PlugInError } from "../config/plug-ins.js";
import type { CheckPart } from "../core/check.js";
import { type Check, isJudged, walk, whySkipped } from "../core/check.js";
import { shortHashOf } from "../core/hash.js";
import type { Grade } from "../core/outcome.js";
import { OUTCOMES } from "../core/outcome.js";
import { PatternTimeout } from "../core/pattern.js";
import { MASK, type Masker, mapStrings, tokensIn } from "../core/secrets.js";
import { quote } from "../core/text.js";
import type { Evidence, TrialFault } from "../core/trial.js";
import type { Usage } from "../core/usage.js";
import { UNKNOWN_USAGE } from "../core/usage.js";
import { NotStored, Observation } from "../evidence/observation.js";
import type { SandboxPolicy } from "../sandbox/sandbox.js";
import type { BlobStore } from "../store/blobs.js";
import { findContamination } from "./contamination.js";
import { gradeJudged } from "./judged.js";
import { maskRubric, type Rubric } from "./rubric.js";
import { unlessUnseen } from "./unseen.js";
import { gradeOnReply } from "./whole-reply.js";

export interface GradingHost {
  blobs: BlobStore;
  policy: SandboxPolicy;
  types: CheckTypes;
  /** Without one, judged checks are skipped. */
  judge: JsonModel | undefined;
  judgeTimeoutSeconds: number;
  /** The judge's earlier grades of this evidence, by check id. It is not asked about those again. */
  judged?: Record<string, Grade>;
  masker: Masker;
  signal: AbortSignal;
}

export interface Grading {
  /** One for each check of the rubric, in its order. */
  grades: ({ id: string } & Grade)[];
  /** The one cause behind every grade, when the checks could not be looked at singly. */
  reason?: string;
  /** What went wrong with the agent. */
  fault?: TrialFault;
  /** What went wrong with the judge. */
  judgeFault?: TrialFault;
  judgeUsage: Usage;
  judgeCalls: number;
  /** What the judge decided just now, by check id. */
  judged?: Record<string, Grade>;
}

/** Grades a trial from its stored evidence alone, so it can be done again, later or elsewhere. */
export async function gradeTrial(given: Rubric, evidence: Evidence, host: GradingHost): Promise<Grading> {
  const { judge, policy, signal, masker } = host;
  const rubric = maskRubric(given, masker);
  const mask = masker.sparing(tokensIn(rubric.checks)).text;
  const masked = (grade: Grade): Grade => ({
    ...grade,
    reason: mask(grade.reason),
    panel: mapStrings(grade.panel, mask),
  });
  const seen = new Observation(evidence, host.blobs);
  const skips = new Map(rubric.checks.map((check) => [check.id, whySkipped(check, judge !== undefined)]));
  const gradeEach = async (grade: (check: Check) => Grade | Promise<Grade>): Promise<Grading["grades"]> => {
    const grades: Grading["grades"] = [];
    for (const check of rubric.checks) {
      const skip = skips.get(check.id);
      grades.push({ id: check.id, ...(skip ? skipped(skip) : masked(await grade(check))) });
    }
    return grades;
  };

  const whole = await gradeAsAWhole(rubric, seen);
  if (whole) {
    const { fault, ...grade } = whole;
    return {
      grades: await gradeEach(() => grade),
      reason: grade.reason,
      fault,
      judgeUsage: UNKNOWN_USAGE,
      judgeCalls: 0,
    };
  }
  const asking = judge && {
    model: judge,
    role: "judge" as const,
    signal,
    mask,
    timeoutSeconds: host.judgeTimeoutSeconds,
    calls: 0,
  };
  const unjudged = questionsIn(rubric.checks).filter(({ id }) => !host.judged?.[id]);
  const judged = asking && (await gradeJudged(unjudged, rubric, seen, host, asking));
  const gradePart = async (part: CheckPart & Partial<Check>): Promise<Grade> => {
    const skip = judge ? part.traits?.skipped : part.traits?.skippedWithoutJudge;
    if (skip) return skipped(skip);
    const answer = host.judged?.[part.id ?? ""] ?? judged?.grades.get(part.id ?? "") ?? evidence.grades?.[keyOf(part)];
    if (answer) return answer;
    if (missedUnmasked(part, evidence))
      return skipped("the check is newer than the trial, whose evidence has a secret masked; run the case again");
    return gradeOnReply(seen, (given) => gradeByType(part, host.types, { ...given, seen, policy, signal, gradePart }));
  };
  const grades = await gradeEach(async (check) => blameQuestion(await gradePart(check), check, seen));
  return {
    grades,
    judgeFault: judged?.fault,
    judgeUsage: judged?.usage ?? UNKNOWN_USAGE,
    judgeCalls: asking?.calls ?? 0,
    judged:
      judged &&
      Object.fromEntries(
        [...judged.grades].filter(([id]) => !judged.provisional.has(id)).map(([id, grade]) => [id, masked(grade)]),
      ),
  };
}

/** What a grade is kept under in the evidence. The same check has the same key wherever it is nested. */
export function keyOf({ type, params }: CheckPart): string {
  return shortHashOf({ type, params });
}

/** Whether a typed check could be misled by a mask. One that looks for a whole secret looks for its mask, and is not. */
export function missedUnmasked(part: CheckPart, { sawUnmasked }: Evidence): boolean {
  if (!sawUnmasked || walk(part).length > 1 || isQuestion(part)) return false;
  return !sawUnmasked.includes(keyOf(part)) && JSON.stringify(part.params).search(MASK) < 0;
}

/** The checks, at any depth, that the judge is asked about. */
function questionsIn(checks: Check[]): Check[] {
  return checks.flatMap(walk).filter(isQuestion);
}

function isQuestion(part: CheckPart): part is Check {
  return "traits" in part && isJudged(part as Check);
}

type WholeGrade = Grade & { fault?: TrialFault };

/** The grade of every check, when the way that the trial ended leaves nothing to grade. */
export function endingSettles(rubric: Rubric, evidence: Evidence): WholeGrade | undefined {
  const { ending } = evidence;
  if (ending.status === "skipped") return skipped(ending.reason);
  if (ending.status === "aborted") return { outcome: "fail", reason: ending.reason };
  if (ending.status === "hung") return { outcome: "hung", reason: ending.reason };
  if (ending.status === "setup-failed") return { outcome: rubric.onSetupFailure, reason: ending.reason };
  if (ending.status === "error" && !(ending.fault === "exit" && isExpectedExit(rubric, evidence))) {
    return { outcome: "error", reason: ending.reason, fault: ending.fault };
  }
  return undefined;
}

function isExpectedExit({ checks }: Rubric, { exitCode }: Evidence): boolean {
  return !!exitCode && checks.some(({ traits }) => traits.exitCodes.includes(exitCode));
}

/** The grade of every check, when the trial as a whole settles them. No grader runs then. */
async function gradeAsAWhole(rubric: Rubric, seen: Observation): Promise<WholeGrade | undefined> {
  const { evidence } = seen;
  const settled = endingSettles(rubric, evidence);
  if (settled) return settled;
  const contamination = await findContamination(rubric, seen);
  if (contamination) return { outcome: "error", reason: contamination };
  if (
    evidence.ending.status === "asked" ||
    isExpectedExit(rubric, evidence) ||
    (await seen.hasActed()) ||
    isLoadingEnough(rubric, seen)
  )
    return undefined;
  return { outcome: "fail", reason: "the agent said nothing and did nothing" };
}

/** A trigger trial is stopped at the load, which may be the first thing that the agent does. */
function isLoadingEnough({ checks }: Rubric, { evidence }: Observation): boolean {
  const hasLoaded = evidence.activated === true || evidence.otherSkills.length > 0;
  return hasLoaded && checks.every(({ traits }) => traits.isOnlyLoading);
}

export async function gradeByType(
  { type: name, params }: CheckPart,
  types: CheckTypes,
  context: GradingContext,
): Promise<Grade> {
  const type = types.get(name);
  if (!type?.grade) return { outcome: "error", reason: `the check type ${name} has no grader here` };
  try {
    const grade = await type.grade(params, context);
    if (!OUTCOMES.includes(grade?.outcome) || typeof grade.reason !== "string")
      return { outcome: "error", reason: `the check type ${name} gave no outcome with a reason` };
    return unlessUnseen(type, params, grade, context.seen.evidence);
  } catch (thrown) {
    const error = thrown instanceof PlugInError && thrown.cause instanceof NotStored ? thrown.cause : thrown;
    if (error instanceof NotStored) return skipped(error.message);
    if (error instanceof PatternTimeout || error instanceof PlugInError)
      return { outcome: "error", reason: error.message };
    throw error;
  }
}

/** An agent that stopped to ask may have done all that a check wants. If not, that is why. */
function blameQuestion(
  grade: Grade,
  { traits }: Check,
  { evidence: { openQuestion, ending }, changes }: Observation,
): Grade {
  if (grade.outcome !== "fail" || traits.isOnlyLoading) return grade;
  if (ending.status === "asked") return { ...grade, reason: `${ending.reason}; ${grade.reason}` };
  // A question in words, after work was done, may be only "Anything else?".
  if (!openQuestion || changes.length > 0) return grade;
  return { ...grade, reason: `stopped to ask: ${quote(openQuestion, 200)}; ${grade.reason}` };
}
