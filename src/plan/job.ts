import { ORACLE } from "../agent/oracle.js";
import { sha256 } from "../core/hash.js";
import { DEFAULT_TIMEOUT_SECONDS } from "../core/limits.js";
import { tokensIn } from "../core/secrets.js";
import type { Case } from "../core/suite.js";
import type { Target } from "../core/target.js";
import { isModelInvocable } from "../core/target.js";
import type { AgentRef, Arm, JudgeRef } from "../core/trial.js";
import type { Job } from "../execute/job.js";
import type { Rubric } from "../grade/rubric.js";
import { pickVariables } from "../system/programs.js";
import { checksIn } from "./arms.js";
import type { PlannedCase, PlannedTarget } from "./cases.js";
import { improvises } from "./needs.js";
import type { Plan, PlanInputs } from "./plan.js";
import type { SelectedTarget } from "./selection.js";

/** Which trial of a case. */
export interface Slot {
  agent: AgentRef;
  judge: JudgeRef | undefined;
  arm: Arm;
  repeat: number;
}

export function jobFor(
  plan: Plan,
  selected: PlannedTarget,
  testCase: PlannedCase,
  { agent, judge, arm, repeat }: Slot,
): Omit<Job, "id"> {
  const { settings, project } = plan;
  const { target } = selected;
  const { frozen } = testCase;
  const world = testCase.worlds[arm];
  if (!world) throw new Error(`the ${arm} arm of ${target.id} was not frozen`);
  const variables = Object.entries(pickVariables(settings.env, settings.variables));
  return {
    spec: {
      agent: refOf(agent),
      effort: settings.effort,
      arm,
      repeat,
      target: { kind: target.kind, name: target.name, isModelInvocable: isModelInvocable(target) },
      world,
      invokesTarget: testCase.invokesTarget && arm !== "without",
      testsChoice: testCase.shouldTrigger !== undefined,
      trigger: testCase.kind === "trigger" ? { maxTurns: settings.triggerTurns } : null,
      workspace: testCase.workspace,
      gitInit: testCase.startsFrom === "repository",
      setup: testCase.setup,
      turns: [testCase.prompt, ...testCase.followUps],
      answers: testCase.answers,
      staging: testCase.staging,
      player: judge && improvises(testCase) ? { ...refOf(judge), choices: judge.choices } : undefined,
      allowedTools: settings.allowedTools ?? testCase.allowedTools ?? project.config.allowedTools ?? null,
      mcp: settings.mcp,
      conditions: testCase.conditions,
      variables: Object.fromEntries(variables.map(([name, value]) => [name, sha256(value)])),
      publicTokens: tokensIn(testCase.checks),
      sandbox: frozen?.container ? "container" : plan.trialSandbox,
      container: frozen?.container,
      network: testCase.network === "open" ? undefined : testCase.network,
      task: frozen?.task && { ...frozen.task, solution: agent.name === ORACLE ? frozen.task.solution : undefined },
      timeoutSeconds: settings.timeout ?? testCase.timeoutSeconds ?? project.config.timeout ?? DEFAULT_TIMEOUT_SECONDS,
      setupTimeoutSeconds: Math.max(settings.setupTimeout, testCase.setupSeconds ?? 0),
    },
    rubric: rubricFor(plan, selected, testCase, arm),
    judgeTimeoutSeconds: judgeTimeoutOf(plan),
  };
}

function refOf({ name, model, version }: AgentRef): AgentRef {
  return { name, model, version };
}

export function rubricFor(plan: PlanInputs, { target, suites }: SelectedTarget, testCase: Case, arm: Arm): Rubric {
  return {
    prompt: testCase.prompt,
    expectedOutput: testCase.expectedOutput,
    checks: checksIn(testCase, arm),
    onSetupFailure: testCase.onSetupFailure,
    targetName: target.name,
    offLimits: [
      ...[...suites, ...plan.catalog.unlinked].flatMap((suite) => [suite.path, ...(suite.parts ?? [])]),
      ...(arm === "without" ? placesOf(target) : []),
    ],
  };
}

export function judgeTimeoutOf({ settings }: PlanInputs): number {
  return settings.judgeTimeout;
}

/** How a path to the target ends, in the repository or wherever else the user has it installed. */
function placesOf({ kind, name, path }: Target): string[] {
  return kind === "skill" ? [path, `skills/${name}/SKILL.md`] : [path];
}
