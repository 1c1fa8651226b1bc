import type { TrialResult } from "../../core/record.js";
import { outcomeIn } from "../../schedule/confirm/pairs.js";
import type { CaseRun, TrialSource } from "../../schedule/trial-source.js";
import { allFinished } from "../../system/concurrency.js";
import { showsNoActivation } from "../../verdict/verdict.js";

/** By how many trials passes must lead for a check to be reliable, or fails for it to be red. */
const LEADS = { reliable: 2, red: 3 };
const MAX_TRIALS = 9;

/** How a case does on the target as it is. */
export interface CaseHealth {
  caseRun: CaseRun;
  trials: TrialResult[];
  /** The ids of the checks that can guard a rule. */
  reliable: string[];
  red: { check: string; reason: string }[];
  /** Every trial showed that the target was not loaded. */
  isUnused: boolean;
  /** Why it could not be run, if so. */
  broken?: string;
}

/** The first two trials are those of an ordinary run, so they are usually cached. */
export async function examineCase(source: TrialSource, caseRun: CaseRun): Promise<CaseHealth> {
  const checks = caseRun.case.checks.filter((check) => !check.knownFailure);
  const trials: TrialResult[][] = await allFinished([1, 2].map((repeat) => source.trial(caseRun, "with", repeat)));
  const outcomesOf = (id: string): unknown[] => trials.map((trial) => outcomeIn(trial, id));
  const leadOf = (id: string): number =>
    outcomesOf(id).reduce<number>((lead, outcome) => lead + Number(outcome === "pass") - Number(outcome === "fail"), 0);
  const isObserved = (id: string): boolean =>
    outcomesOf(id).some((outcome) => outcome === "pass" || outcome === "fail");
  const isOpen = (id: string): boolean => isObserved(id) && leadOf(id) < LEADS.reliable;
  const red = (): typeof checks => checks.filter(({ id }) => leadOf(id) <= -LEADS.red);

  while (trials.length < MAX_TRIALS && !source.stopped && red().length === 0 && checks.some(({ id }) => isOpen(id))) {
    source.expect(1);
    trials.push(await source.trial(caseRun, "with", trials.length + 1));
  }
  const grades = trials.flat().flatMap((trial) => trial.checks);
  const unobserved = checks.find(({ id }) => !isObserved(id) && !outcomesOf(id).includes("skipped"));
  return {
    caseRun,
    trials: trials.flat(),
    reliable: checks.filter(({ id }) => leadOf(id) >= LEADS.reliable).map(({ id }) => id),
    isUnused: showsNoActivation(trials.flat().filter(({ replaced }) => !replaced)),
    red: red().map(({ id, text }) => ({
      check: text,
      reason: grades.find((grade) => grade.id === id && grade.outcome === "fail")?.reason ?? "",
    })),
    broken: unobserved && (grades.find(({ id }) => id === unobserved.id)?.reason ?? `not run: ${source.stopped}`),
  };
}
