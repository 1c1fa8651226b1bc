import { DEFAULT_THRESHOLDS } from "../config/thresholds.js";
import { isGraded, type Verdict } from "../core/outcome.js";
import type { CheckResult, Thresholds, TrialResult } from "../core/record.js";
import { type Baseline, type CaseResult, type Rates, ratedChecks, votingTrials } from "../core/record.js";
import { type Counts, rateOf, weightedCounts } from "./counts.js";
import { triggerCounts } from "./triggers.js";

/** The rates of one target on one agent, and the verdict that follows from them. */
export function assess(
  cases: CaseResult[],
  baseline: Baseline | null,
  isBroken: boolean,
  thresholds = DEFAULT_THRESHOLDS,
): { rates: Rates; verdict: Verdict } {
  const { precision, recall, specificity } = triggerCounts(cases);
  const checks = weightedCounts(cases.map((each) => ratedChecks([each])));
  const rates = {
    precision: rateOf(precision),
    recall: rateOf(recall),
    specificity: rateOf(specificity),
    checks: rateOf(checks),
  };
  return {
    rates,
    verdict:
      baseline?.won === false
        ? "fail"
        : verdictOf([precision, recall, specificity, checks], cases, isBroken, thresholds),
  };
}

/** In whole numbers, so that a rate exactly on a boundary falls on the right side. */
function isHopeless({ passed, failed, ungraded }: Counts, { fail }: Thresholds): boolean {
  return 100 * (passed + ungraded) < fail * (passed + failed + ungraded);
}

/** Whether the checks that we could not grade would make it fail, were they all to. */
export function hingesOnUnobserved(cases: CaseResult[], thresholds = DEFAULT_THRESHOLDS): boolean {
  if (!cases.some(({ checks }) => checks.some(({ unobserved }) => unobserved))) return false;
  const atWorst = (check: CheckResult): CheckResult => (check.unobserved ? { ...check, outcome: "fail" } : check);
  const worst = cases.map(
    (result): CaseResult => ({
      ...result,
      checks: result.checks.map(atWorst),
      outcome: result.checks.some(({ unobserved }) => unobserved) ? "fail" : result.outcome,
    }),
  );
  const fails = (some: CaseResult[]): boolean => {
    const { recall, specificity } = triggerCounts(some);
    const checks = weightedCounts(some.map((result) => ratedChecks([result])));
    return [recall, specificity, checks].some((counts) => isHopeless(counts, thresholds));
  };
  return fails(worst) && !fails(cases);
}

function verdictOf(allCounts: Counts[], cases: CaseResult[], isBroken: boolean, thresholds: Thresholds): Verdict {
  const isGood = ({ passed, failed }: Counts): boolean => 100 * passed >= thresholds.pass * (passed + failed);
  const outcomes = cases.flatMap((each) => [each.outcome, ...each.checks.map((check) => check.outcome)]);
  const inOtherArms = cases.flatMap((each) => Object.values(each.arms ?? {}).map((arm) => arm.outcome));
  const hasBroken = [...outcomes, ...inOtherArms].some((outcome) => outcome === "hung" || outcome === "error");

  if (allCounts.some((counts) => isHopeless(counts, thresholds))) return "fail";
  if (isBroken || hasBroken || hingesOnUnobserved(cases, thresholds) || !outcomes.some(isGraded)) return "incomplete";
  return allCounts.every(isGood) && !outcomes.includes("skipped") && !neverActivated(cases)
    ? "pass"
    : "pass-with-issues";
}

/** Then the checks measured the bare agent, and say nothing about the target. */
export function neverActivated(cases: CaseResult[]): boolean {
  const trials = cases
    .filter((each) => each.kind === "behavior")
    .flatMap((each) =>
      votingTrials(each.trials, "with").filter((trial) => isGraded(trial.outcome) && !trial.setup_failed),
    );
  return showsNoActivation(trials);
}

/** A trial that cannot tell, as after a subagent whose calls are hidden, does not outweigh those that can. */
export function showsNoActivation(trials: Pick<TrialResult, "activated">[]): boolean {
  return trials.some(({ activated }) => activated === false) && !trials.some(({ activated }) => activated);
}
