import { expect, test } from "vitest";
import type { Observation } from "../../src/evidence/observation.js";
import { gradeOnReply } from "../../src/grade/whole-reply.js";

const seen = { isOneMessage: async () => false } as Observation;

test.for([
  [["fail", "pass", "fail"], "skipped"],
  [["pass", "fail", "fail"], "skipped"],
  [["fail", "hung"], "skipped"],
  [["fail", "fail"], "fail"],
  [["pass", "pass"], "pass"],
] as const)("a command that may not have read the reply, and whose runs give %j, is %s", async ([runs, outcome]) => {
  const left = [...runs];
  const grade = await gradeOnReply(seen, async ({ reply }) => {
    reply.read = "perhaps";
    return { outcome: left.shift(), reason: "" };
  });
  expect(grade.outcome).toBe(outcome);
});
