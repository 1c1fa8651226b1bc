import { z } from "zod";
import { plural } from "../../core/text.js";
import { ANY_TOOL, defineCheck } from "../define.js";
import { listOf, passIf, skipped } from "../grades.js";

/** Read from the agent's events, never from its words. */
export const skillActivated = defineCheck({
  schema: z.object({ negate: z.boolean().optional() }),
  describe: (params) => (params.negate ? "The skill does not fire" : "The skill fires"),
  traits: () => ({ isAboutTarget: true, isOnlyLoading: true }),
  grade: async ({ negate = false }, { seen }) => {
    const { activated, otherSkills, ending, unseen } = seen.evidence;
    if (activated === null) return skipped(unseen?.[ANY_TOOL] ?? "this agent does not report which skills it loads");
    const others = listOf(otherSkills);
    if (activated) {
      let step: number | undefined;
      for await (const event of seen.events()) {
        if (event.type === "skill" && !otherSkills.includes(event.name)) step ??= event.step;
      }
      return passIf(!negate, `the skill loaded${others && `, and so did ${others}`}`, step);
    }
    const cap =
      ending.status === "completed" && ending.capped ? ` within the cap of ${plural(ending.capped, "turn")}` : "";
    return passIf(negate, `the skill did not load${cap}${others && `; ${others} fired instead`}`);
  },
});
