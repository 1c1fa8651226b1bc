import type { JudgeProfile } from "../agent/json-model.js";
import { recordedJudge } from "../agent/panel.js";
import { checkTypesOf } from "../checks/index.js";
import { UserError } from "../core/errors.js";
import type { CaseResult, RunRecord, TargetResult, TrialResult } from "../core/record.js";
import { isSameCase } from "../core/record.js";
import { plural } from "../core/text.js";
import type { Arm } from "../core/trial.js";
import { observe, readEvidence } from "../evidence/stored.js";
import type { JobHost } from "../execute/job.js";
import { gradeJob } from "../execute/job.js";
import type { Grading } from "../grade/grade.js";
import { isRunnable, otherArmsOf } from "../plan/arms.js";
import type { PlannedCase, PlannedTarget } from "../plan/cases.js";
import { planCases } from "../plan/cases.js";
import { judgeTimeoutOf, rubricFor } from "../plan/job.js";
import { maskerOf } from "../plan/plan.js";
import { recordOf } from "../records/new-record.js";
import { saveRun } from "../records/save.js";
import { createPolicy } from "../sandbox/policy.js";
import type { Controls, RunContext } from "../schedule/context.js";
import { withRunContext } from "../schedule/context.js";
import { compareArms } from "../schedule/head-to-head.js";
import { fileTrial, transcriptStem } from "../schedule/trial-result.js";
import type { BlobStore } from "../store/blobs.js";
import { openBlobs } from "../store/runs.js";
import { allFinished, mapInLanes } from "../system/concurrency.js";
import { caseResult, maskCase } from "../verdict/case-result.js";
import { NO_HISTORY, targetResult } from "../verdict/target-result.js";
import type { RegradePlan } from "./regrade-plan.js";

/** A case as it is today, with what it was in the stored run. */
interface StoredCase {
  selected: PlannedTarget;
  case: PlannedCase;
  result: TargetResult;
  was: CaseResult;
  /** Those that had a vote, and whose evidence is still there. */
  trials: TrialResult[];
}

const REVISED = "what it gives the agent has changed since the run, so it must be run again";

/** Grades each stored trial with today's checks, and votes. The new record adds nothing to the history. */
export async function regrade(plan: RegradePlan, controls: Controls): Promise<RunRecord> {
  const { project, original, settings } = plan;
  const blobs = openBlobs(project.home);
  const stored = storedCases(original, await planCases(plan, blobs), blobs);
  const expected = stored.reduce((sum, { trials }) => sum + trials.length, 0);
  if (expected === 0) {
    const message = `The run ${original.id} has no stored evidence for the cases that are in its suites now.`;
    throw new UserError({
      code: "no-evidence",
      message,
      fix: "Pass --home with the home that it ran in, or run the suite again.",
    });
  }

  return withRunContext(plan, blobs, { ...controls, expected }, async (context) => {
    const host = {
      gradingPolicy: createPolicy(plan.sandbox),
      masker: maskerOf(plan),
      types: checkTypesOf(project.plugIns),
    };
    const graded = await mapInLanes(stored, settings.concurrency, async (one) => {
      const result = await gradeCase(plan, context, one, { ...host, judge: plan.judges.get(one.result) });
      controls.onProgress?.({ type: "case", target: one.result.target, agent: one.result.agent, result });
      return { ...one, now: result };
    });
    const results = original.results.flatMap((was) => {
      const own = graded.filter(({ result }) => result === was);
      return own[0] ? [resultAgain(was, own[0].selected, plan.judges.get(was)?.profile, own)] : [];
    });
    const diagnostics = [...plan.catalog.diagnostics];
    const record = recordOf(context, controls, {
      sandbox: original.sandbox,
      regraded_from: original.id,
      results,
      diagnostics,
    });
    await saveRun(project, context.folder, record, [], blobs);
    return record;
  });
}

function storedCases({ results }: RunRecord, targets: PlannedTarget[], blobs: BlobStore): StoredCase[] {
  return results.flatMap((result) => {
    const selected = targets.find(({ target }) => target.id === result.target);
    const byId = new Map(result.cases.map((was) => [was.id, was]));
    return (selected?.cases ?? []).flatMap((testCase) => {
      const was = byId.get(testCase.id);
      if (!selected || !was) return [];
      const neverRan = was.trials.length === 0 && was.outcome === "skipped" ? "that run has no trial of it" : undefined;
      const skipped = testCase.skipped ?? (isSameCase(testCase, was) ? neverRan : REVISED);
      const trials = was.trials.filter((trial) => !trial.replaced && observe(trial, blobs));
      return [{ selected, case: { ...testCase, skipped }, result, was, trials }];
    });
  });
}

type Host = Omit<JobHost, "agent" | "policy" | "machine">;

async function gradeCase(plan: RegradePlan, context: RunContext, stored: StoredCase, host: Host): Promise<CaseResult> {
  const { case: testCase, result, was } = stored;
  const hasJudge = host.judge !== undefined;
  const ran = result.conditions.arms.map(({ arm }) => arm).filter((arm) => was.arms?.[arm]);
  const otherArms = otherArmsOf(testCase, ran, hasJudge);
  const arms: Arm[] = testCase.kind === "baseline" ? ["with", "without"] : ["with", ...otherArms];
  const wanted = isRunnable(testCase, hasJudge) ? stored.trials.filter(({ arm }) => arms.includes(arm)) : [];
  const trials = (await allFinished(wanted.map((trial) => gradeStored(plan, context, stored, trial, host)))).flat();
  if (testCase.kind === "baseline") {
    for (const repeat of new Set(trials.map((trial) => trial.repeat)))
      await compareArms(
        plan,
        context,
        testCase,
        host.judge,
        trials.filter((trial) => trial.repeat === repeat),
      );
  }
  const { trials_per_case: asked = plannedTrials(was, plan.original) } = result.conditions;
  const voting = { planned: asked ?? undefined, otherArms, hasJudge, stopped: context.scheduler.stopped };
  return maskCase(caseResult(testCase, trials, voting), host.masker);
}

/** Empty if it needs the judge and the run has stopped. */
async function gradeStored(
  plan: RegradePlan,
  context: RunContext,
  stored: StoredCase,
  { arm, repeat, evidence: hash }: TrialResult,
  host: Host,
): Promise<TrialResult[]> {
  const { blobs, scheduler, gradeCache, folder } = context;
  const rubric = rubricFor(plan, stored.selected, stored.case, arm);
  const evidence = readEvidence(hash, blobs);
  if (!evidence || scheduler.signal.aborted) return [];
  const { judged, isComplete } = gradeCache.get({ evidence, hash }, rubric, host.judge?.profile);
  const grade = (signal: AbortSignal): Promise<Grading> =>
    gradeJob({ rubric, judged, judgeTimeoutSeconds: judgeTimeoutOf(plan) }, evidence, host, { blobs, signal });
  const withJudge = async (): Promise<Grading | undefined> => {
    const answer = await scheduler.ask(async (signal) => {
      const grading = await grade(signal);
      const reason = grading.grades.find(({ outcome }) => outcome === "error")?.reason ?? "";
      return { grading, usage: grading.judgeUsage, fault: grading.judgeFault, grade: { reason } };
    });
    return answer?.grading;
  };
  const grading = isComplete ? await grade(scheduler.signal) : await withJudge();
  if (!grading) return [];
  gradeCache.put({ evidence, hash }, rubric, grading, host.judge?.profile);
  scheduler.tick();
  const agent = plan.settings.lineup.length > 1 ? stored.result.agent : undefined;
  const transcript = `${transcriptStem(folder, stored, agent, { arm, repeat })}.md`;
  return [
    await fileTrial(
      plan,
      context,
      stored,
      { arm, repeat, transcript, cached: true, evidence: hash },
      { evidence, grading },
      stored.result.model,
    ),
  ];
}

/** For a record that does not say: the `--trials` that the run must have had, as far as it matters. Undefined is the majority of three. */
function plannedTrials({ trials, checks }: CaseResult, { stopped }: RunRecord): number | undefined {
  const most = Math.max(0, ...trials.map(({ repeat }) => repeat));
  const lostTie = checks.some(({ outcome, votes }) => outcome === "fail" && votes.pass === 1 && votes.fail === 1);
  return most >= 3 || (most === 2 && lostTie) || (most === 1 && !stopped) ? most : undefined;
}

/** The target has not changed, so a check that another grader fails is no regression. The run's own still stand. */
function resultAgain(
  was: TargetResult,
  selected: PlannedTarget,
  judge: JudgeProfile | undefined,
  graded: (StoredCase & { now: CaseResult })[],
): TargetResult {
  const { target, path, agent, agent_version, model, effort, revisions, conditions } = was;
  const cases = graded.map(({ now }) => now);
  const lost = graded.filter((each) => each.was.trials.filter(({ replaced }) => !replaced).length > each.trials.length);
  const dropped = was.cases.length - cases.length;
  const cautions = [
    ...conditions.cautions,
    ...(dropped > 0 ? [`Left out: ${plural(dropped, "case")} that the suite no longer has.`] : []),
    ...(lost.length > 0 ? [`Evidence is missing for ${plural(lost.length, "case")}.`] : []),
  ];
  const failing = new Set(
    cases.flatMap((each) =>
      each.checks
        .filter((check) => check.outcome === "fail" && !check.known_failure)
        .map(({ id }) => `${each.id} ${id}`),
    ),
  );
  const stillFails = (at: { case: string; check: string }): boolean => failing.has(`${at.case} ${at.check}`);
  const basis = {
    ...{ target, path, agent, agent_version, model, effort },
    judge: judge ? recordedJudge(judge) : null,
    revisions: { ...revisions, cases: selected.revisions.cases },
    conditions: { ...conditions, cautions, since: undefined, partial: conditions.partial || selected.isBroken },
    suspects: was.suspects?.filter(stillFails).map((each) => ({ ...each, trials: [] })),
  };
  const { result } = targetResult(basis, cases, NO_HISTORY, new Date());
  return {
    ...result,
    compared_with: was.compared_with,
    regressions: was.regressions.filter(stillFails),
    cases: graded.map(({ now, was: { change, previous } }) => ({ ...now, change, previous })),
  };
}
