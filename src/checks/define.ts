import type { z } from "zod";
import type { CheckPart, Traits } from "../core/check.js";
import type { Diagnostic } from "../core/diagnostic.js";
import type { Hash } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import type { Grade } from "../core/outcome.js";
import type { Case } from "../core/suite.js";
import type { Observation } from "../evidence/observation.js";
import type { GivenReply, TrialView } from "../evidence/trial-view.js";
import type { Sandbox, SandboxPolicy } from "../sandbox/sandbox.js";

/** In `restsOnTools`: a call to any tool at all. */
export const ANY_TOOL = "*";

/** What a grader may look at. All of it comes from stored evidence, so a trial can be graded again. */
export interface GradingContext {
  /** The reply, the calls and the files, whole. */
  trial: TrialView;
  /** The text of `trial.reply()`, in pieces. */
  reply: GivenReply;
  /** The same evidence as streams, for what may be too large to hold. */
  seen: Observation;
  /** For checks that run a command. */
  policy: SandboxPolicy;
  /** Only while the trial's own sandbox is open. What a program prints there must be masked before it is quoted. */
  live?: { sandbox: Sandbox; mask(text: string): string; tests?: Hash };
  signal: AbortSignal;
  gradePart: (part: CheckPart) => Promise<Grade>;
}

/** What the judge is asked. With `files`, it is shown those and nothing else. */
export interface CheckQuestion {
  text: string;
  files?: string[];
}

/** Something about a check that its author should change. */
export type Advice = Required<Pick<Diagnostic, "severity" | "code" | "message" | "fix">>;

/** A trial in which the agent called no tool, changed no file, and gave a reply that says nothing. */
export interface IdleTrial {
  /** The contents of the files that match. Undefined when that cannot be known without running the case. */
  textsAt(glob: string): string[] | undefined;
  passes(part: CheckPart): boolean;
}

/** All that is known of one type of check. It has either `grade` or `question`. */
export interface CheckType<Params extends JsonObject = JsonObject> {
  /** Its fields. Give them no defaults: a check's id hashes them, and must not change when a field is added. */
  schema: z.ZodType<Params> & { shape: z.ZodRawShape };
  /** The check in words. `parts` are the words of the checks inside it. */
  describe(params: Params, parts: string[]): string;
  /** The reason says what was seen. */
  grade?(params: Params, context: GradingContext): Grade | Promise<Grade>;
  /** What to ask the judge, or the grade if there is nothing to ask about. */
  question?(params: Params, seen: Observation): CheckQuestion | Grade;
  /** What the rest of the engine must know of such a check. */
  traits?(params: Params): Partial<Traits>;
  /** Why it cannot work in its case, which makes the case invalid. */
  validate?(
    params: Params,
    testCase: Pick<Case, "staging">,
  ): Pick<Advice, "message" | "fix"> | undefined | Promise<Pick<Advice, "message" | "fix"> | undefined>;
  /** Why it would run and still prove little. */
  lint?(params: Params, testCase: Pick<Case, "prompt" | "fixtures" | "checks">): Advice[];
  /** Whether it is sure to pass when the agent does nothing. The lint reports a case that has only such checks. */
  passesIdle?(params: Params, idle: IdleTrial): boolean;
  /** Why no trial could grade it, given the reasons of those of its parts that none could. */
  whySkipped?(params: Params, skippedParts: string[]): string | undefined;
  /** The tools of which one more call could change the grade. If the agent hides such calls, the check is skipped. */
  restsOnTools?(params: Params, hasPassed: boolean): string[];
  /** A call that was made counts, even to a tool that the agent did not offer. */
  countsAttempts?: boolean;
  /** Only our readers make one. A suite cannot name it. */
  isInternal?: boolean;
  /** Of its plug-in's code. It is set when that is loaded. */
  digest?: string;
}

/** Infers the type of the params from the schema. */
export function defineCheck<Params extends JsonObject>(type: CheckType<Params>): CheckType<Params> {
  return type;
}
