import type { Hash } from "../../core/hash.js";
import { type Grade, isGraded } from "../../core/outcome.js";
import type { Evidence, JudgeRef } from "../../core/trial.js";
import type { Grading } from "../../grade/grade.js";
import type { Rubric } from "../../grade/rubric.js";
import { type Cache, cacheKey } from "../../store/cache.js";
import type { KnownModels } from "./models.js";

/** A trial's evidence, and its hash. */
interface Stored {
  evidence: Evidence;
  hash: Hash;
}

export interface KnownGrades {
  /** By check id. */
  judged: Record<string, Grade>;
  /** The judge is not needed. */
  isComplete: boolean;
}

/** The judge's earlier answers. */
export class GradeCache {
  readonly #cache: Cache;
  readonly #models: KnownModels;
  readonly #setting: Hash;

  constructor(cache: Cache, models: KnownModels, setting: Hash) {
    this.#cache = cache;
    this.#models = models;
    this.#setting = setting;
  }

  get(trial: Stored, rubric: Rubric, judge: JudgeRef | undefined): KnownGrades {
    if (!judge) return { judged: {}, isComplete: true };
    const wanted = rubric.checks.flatMap(({ traits }) => traits.questions);
    const known = wanted.flatMap((id) => {
      const entry = this.#cache.get<{ grade: Grade; model?: string }>(this.#keyOf(trial, id, rubric, judge));
      return entry && !this.#models.isReplaced({ ...judge, isJudge: true }, entry.model)
        ? [[id, entry.grade] as const]
        : [];
    });
    return { judged: Object.fromEntries(known), isComplete: known.length === wanted.length };
  }

  put(
    trial: Stored,
    rubric: Rubric,
    { judged = {}, judgeUsage: { model } }: Grading,
    judge: JudgeRef | undefined,
  ): void {
    if (!judge) return;
    this.#models.note({ ...judge, isJudge: true }, model);
    for (const [id, grade] of Object.entries(judged)) {
      if (grade.outcome !== "error") this.#cache.put(this.#keyOf(trial, id, rubric, judge), { grade, model });
    }
  }

  /** An answer of the judge that belongs to no one trial, such as a comparison of two. */
  async judgement(parts: unknown[], judge: JudgeRef, decide: () => Promise<Grade>): Promise<Grade> {
    const key = cacheKey("judgement", this.#setting, parts, identityOf(judge));
    const known = this.#cache.get<Grade>(key);
    const grade = known ?? (await decide());
    if (!known && isGraded(grade.outcome)) this.#cache.put(key, grade);
    return grade;
  }

  #keyOf({ evidence, hash }: Stored, check: string, { expectedOutput }: Rubric, judge: JudgeRef): string {
    const shown = evidence.origin ?? hash;
    return cacheKey("judged", this.#setting, shown, check, expectedOutput, identityOf(judge));
  }
}

function identityOf({ name, model, version, choices }: JudgeRef): unknown[] {
  return [name, model, version, choices];
}
