import { z } from "zod";
import { toolKey } from "../../core/event.js";
import type { Observation } from "../../evidence/observation.js";
import { loadsSkill } from "../calls.js";
import { ANY_TOOL, defineCheck } from "../define.js";
import * as field from "../fields.js";
import { listOf, passIf } from "../grades.js";
import { follow } from "../order.js";
export const toolSequence = defineCheck({
  schema: z.object({ tools: z.array(field.text).min(1), mode: field.order }),
  describe: (params) =>
    `Calls ${params.mode === "exact" ? "only " : ""}${params.tools.join(params.mode === "any_order" ? ", " : ", then ")}`,
  traits: ({ tools }) => ({ isAboutTarget: tools.some(loadsSkill) }),
  restsOnTools: ({ tools, mode }, hasPassed) => (!hasPassed ? tools : mode === "exact" ? [ANY_TOOL] : []),
  grade: async ({ tools, mode }, { seen }) => {
    const { holds, first } = await follow(toolNames(seen, tools), tools.map(toolKey), mode, toolKey);
    return passIf(holds, first.length > 0 ? `the calls were to ${listOf(first, 8)}` : "no tool was called");
  },
});

/** Claude Code has to load some tools with ToolSearch before it can call them. That counts only where the check names it. */
async function* toolNames(seen: Observation, wanted: string[]): AsyncGenerator<string> {
  const countsSearches = wanted.map(toolKey).includes(toolKey("ToolSearch"));
  for await (const { tool } of seen.calls()) if (countsSearches || tool !== "ToolSearch") yield tool;
}
