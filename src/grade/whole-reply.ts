// A command or a plug-in takes the reply as one text, and does not say whether it tests that text's words or its form.
import type { GradingContext } from "../checks/define.js";
import type { Grade } from "../core/outcome.js";
import type { Observation } from "../evidence/observation.js";
import { type ReplyPieces, viewOf } from "../evidence/trial-view.js";

export type ReplyContext = Pick<GradingContext, "trial" | "reply">;

/**
 * A check that rejects the reply passes all the same if it accepts the last message, and rejects any text before that.
 * So a plan does not break a test for JSON, and still fails a test for a word that it must not have.
 */
export async function gradeOnReply(seen: Observation, grade: (given: ReplyContext) => Promise<Grade>): Promise<Grade> {
  let isRead = false;
  const gradeOn = (pieces: ReplyPieces): Promise<Grade> => {
    const reply: ReplyPieces = () => {
      isRead = true;
      return pieces();
    };
    return grade({ reply, trial: viewOf(seen, reply) });
  };
  const whole = await gradeOn(() => seen.text());
  if (!isRead || !isRejected(whole) || (await seen.isOneMessage())) return whole;
  const last = await gradeOn(() => seen.text("message"));
  if (last.outcome !== "pass") return last;
  const blanked = await gradeOn(() => blankedReply(seen));
  return isRejected(blanked) ? last : blanked.outcome === "pass" ? whole : blanked;
}

/** A plug-in that parses the reply throws where a command fails. */
function isRejected({ outcome }: Grade): boolean {
  return outcome === "fail" || outcome === "error";
}

/** What came before the last message keeps its size, and says nothing. */
async function* blankedReply(seen: Observation): AsyncGenerator<{ text: string }> {
  const kept = new Set<number>();
  for await (const { step } of seen.text("message")) kept.add(step);
  for await (const { text, step } of seen.text()) yield { text: kept.has(step) ? text : text.replace(/\S/g, "x") };
}
