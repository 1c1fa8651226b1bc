import { notesOf } from "../agent/agent.js";
import { recordedJudge } from "../agent/panel.js";
import { thresholdsFor } from "../config/thresholds.js";
import type { ResultBasis } from "../core/record.js";
import { plural } from "../core/text.js";
import type { Profiles } from "../execute/job.js";
import type { PlannedTarget } from "./cases.js";
import { warningsFor } from "./notes.js";
import type { Plan } from "./plan.js";
import { missingSuiteFiles } from "./warnings.js";

/** What a result says of how it was got. */
export function basisOf(plan: Plan, selected: PlannedTarget, profiles: Profiles): ResultBasis {
  const { target, revisions } = selected;
  const { old, otherArms, triggerTurns } = plan.settings;
  const [agent, judge] = [profiles.agent.profile, profiles.judge?.profile];
  const missing = missingSuiteFiles(selected);
  const isNew = old && otherArms.includes("old") && !selected.cases.some((each) => each.worlds.old);
  const unmet = selected.cases.filter(({ isUnmet }) => isUnmet).length;
  const cautions = [
    ...warningsFor(plan, selected, profiles),
    ...(missing.length > 0 ? [`Coverage is incomplete: there is no ${missing.join(" and no ")}.`] : []),
    ...(isNew ? [`${target.path} did not exist at ${old.ref}, so there is no old arm.`] : []),
    ...notesOf(agent),
    ...(unmet > 0
      ? [
          `${plural(unmet, "case")} could not be given what ${unmet > 1 ? "they need" : "it needs"}, so the result is incomplete.`,
        ]
      : []),
    ...(selected.isBroken ? ["Its eval files have errors, so the result is incomplete."] : []),
  ];
  return {
    target: target.id,
    path: target.path,
    agent: profiles.label,
    effort: plan.settings.effort,
    agent_version: agent.version,
    model: agent.model,
    judge: judge ? recordedJudge(judge) : null,
    revisions,
    conditions: {
      since: plan.since,
      cautions,
      partial: selected.isBroken || unmet > 0,
      thresholds: thresholdsFor(plan.project.config, target),
      max_turns: triggerTurns,
      suite_cases: selected.suites.reduce((sum, { cases }) => sum + cases.length, 0),
      trials_per_case: plan.settings.trials ?? null,
      arms: otherArms.map((arm) => ({ arm, ref: arm === "old" ? old?.ref : undefined })),
    },
  };
}
