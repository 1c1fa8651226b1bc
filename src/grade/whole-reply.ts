// A command or a plug-in takes the reply as one text, and does not say whether that should include what came before the last message.
import type { GradingContext } from "../checks/define.js";
import { skipped } from "../checks/grades.js";
import { type Grade, isGraded } from "../core/outcome.js";
import type { Observation } from "../evidence/observation.js";
import { type GivenReply, viewOf } from "../evidence/trial-view.js";

export type ReplyContext = Pick<GradingContext, "trial" | "reply">;

const UNDECIDED =
  "the reply has a plan, findings or other text before its last message, and the outcome depends on whether that counts; " +
  "use a check such as contains or regex_match, or read the transcript";
const UNSURE =
  "the command gave another outcome on the last message than on all of the reply, and this disk does not show whether it read either; " +
  "if it does, name SKILLTRIAL_REPLY in its run";

/**
 * Grades on all of the reply, and on its last message. If only one passes, a third try has the earlier text blanked. To reject that, a
 * check must either want words from that text or allow no such text, and so it passes. Any other check could mean both.
 */
export async function gradeOnReply(seen: Observation, grade: (given: ReplyContext) => Promise<Grade>): Promise<Grade> {
  const gradeOn = (reply: GivenReply): Promise<Grade> => grade({ reply, trial: viewOf(seen, reply) });
  const all: GivenReply = { pieces: () => seen.text() };
  const whole = await gradeOn(all);
  if (!all.read || !hasDecided(whole) || (await seen.isOneMessage())) return whole;
  const last = await gradeOn({ pieces: () => seen.text("message") });
  // Two outcomes may then differ by chance.
  if (all.read === "perhaps" && whole.outcome !== last.outcome) return skipped(UNSURE);
  if (!hasDecided(last)) return last;
  if (passes(whole) === passes(last)) return whole.outcome === "error" ? last : whole;
  const blanked = await gradeOn({ pieces: () => blankedReply(seen) });
  if (!hasDecided(blanked) || passes(blanked)) return skipped(UNDECIDED);
  return passes(whole) ? whole : last;
}

function passes({ outcome }: Grade): boolean {
  return outcome === "pass";
}

/** A plug-in that parses the reply throws where a command fails. */
function hasDecided({ outcome }: Grade): boolean {
  return isGraded(outcome) || outcome === "error";
}

/** One letter stands for each text before the last message, so that a limit on length is not taken to allow none. */
async function* blankedReply(seen: Observation): AsyncGenerator<{ text: string }> {
  const kept = new Set<number>();
  for await (const { step } of seen.text("message")) kept.add(step);
  for await (const { text, step } of seen.text()) yield { text: kept.has(step) ? text : text.replace(/\S.*/s, "q") };
}
