import { z } from "zod";
import type { Observation } from "../../evidence/observation.js";
import { ANY_TOOL, defineCheck } from "../define.js";
import * as field from "../fields.js";
import { listOf, passIf, skipped } from "../grades.js";
import { follow } from "../order.js";
/** A skill that was not installed could not have loaded, so its absence says nothing. */
export const skillsLoaded = defineCheck({
  schema: z.object({
    skills: z.array(field.text).min(1),
    mode: field.order.optional(),
    negate: z.boolean().optional(),
  }),
  describe: (params) => `${params.negate ? "Does not load" : "Loads"} ${params.skills.join(", ")}`,

  grade: async ({ skills, mode = "any_order", negate }, { seen }) => {
    const loaded = new Set<string>();
    for await (const name of skillNames(seen)) loaded.add(name);
    const reason = loaded.size > 0 ? `loaded ${listOf([...loaded], 8)}` : "no skill was loaded";
    if (negate && skills.some((name) => loaded.has(name))) return passIf(false, reason);
    const hidden = seen.evidence.unseen?.[ANY_TOOL];
    if (hidden && !skills.every((name) => loaded.has(name))) return skipped(hidden);
    if (!hidden && seen.evidence.activated === null) return skipped("this agent does not report which skills it loads");
    const isInstalled = (name: string): boolean => seen.evidence.installed.some((path) => path.endsWith(`/${name}`));
    const absent = skills.filter((name) => !loaded.has(name) && !isInstalled(name));
    if (absent.length > 0) return skipped(`${listOf(absent)} was not installed in this trial`);
    return passIf(negate || (await follow(skillNames(seen), skills, mode)).holds, reason);
  },
});

async function* skillNames(seen: Observation): AsyncGenerator<string> {
  for await (const event of seen.events()) if (event.type === "skill") yield event.name;
}
