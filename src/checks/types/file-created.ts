import { z } from "zod";
import { defineCheck } from "../define.js";
import * as field from "../fields.js";
import { listOf, passIf, skipped } from "../grades.js";

/** Files that set-up made, or that the agent only changed, do not count. */
export const fileCreated = defineCheck({
  schema: z
    .object({ path: field.text, min_count: field.count.optional(), max_count: field.count.optional() })
    .refine(
      (check) => check.min_count !== 0 || check.max_count !== undefined,
      "can never fail: min_count is 0 and there is no max_count",
    ),
  passesIdle: ({ min_count, max_count }) => min_count === 0 || (max_count === 0 && !min_count),
  describe: (params) => `Creates ${params.max_count === 0 ? "nothing at " : ""}${params.path}`,
  traits: ({ path }) => ({ newFiles: [path] }),
  grade: (params, { seen }) => {
    const { path: glob, max_count: max = Infinity, min_count: min = max === 0 ? 0 : 1 } = params;
    const { made, checkedOut } = seen.worktrees.madeAt(glob, seen.created(), ["created"]);
    const holds = ({ length }: string[]): boolean => length >= min && length <= max;
    const onDisk = [...made, ...checkedOut];
    const meansCheckout = seen.worktrees.meansCheckout(glob, checkedOut);
    if (!meansCheckout && holds(made) !== holds(onDisk)) {
      const fix = "put ** in place of the worktree's folder to leave them out, or use file_state";
      return skipped(
        `git checked out ${listOf(checkedOut)}, and the path does not say whether such files count; ${fix}`,
      );
    }
    const paths = meansCheckout ? onDisk : made;
    return passIf(holds(paths), paths.length > 0 ? `created ${listOf(paths)}` : `nothing was created at ${glob}`);
  },
});
