import { z } from "zod";
import { defineCheck } from "../define.js";
import * as field from "../fields.js";
import { listOf, passIf } from "../grades.js";
import { cannotFail } from "../wording.js";
/** `exists` and `absent` take a glob; the other states compare one exact path before and after. */
export const fileState = defineCheck({
  schema: z.object({
    path: field.text,
    state: z.enum(["exists", "absent", "created", "modified", "removed", "unchanged"]),
  }),
  passesIdle: ({ path, state }, idle) => {
    const found = idle.textsAt(path)?.length;
    return state === "unchanged"
      ? found !== 0
      : state === "absent"
        ? found === 0
        : state === "exists" && Boolean(found);
  },
  describe: (params) => `${params.path} ${params.state === "exists" ? "exists" : `is ${params.state}`}`,
  traits: ({ path, state }) => ({ newFiles: state === "created" || state === "absent" ? [path] : [] }),
  lint: ({ path, state }, { checks, fixtures }) =>
    state === "exists" && checks.length === 1 && fixtures.some((fixture) => fixture.path === path)
      ? [cannotFail("the file is a fixture, and nothing else is checked")]
      : [],
  grade: ({ path, state }, { seen }) => {
    if (state === "exists" || state === "absent") {
      const found = seen.matching(path, [...seen.after.keys()]);
      return passIf(
        found.length > 0 === (state === "exists"),
        found.length > 0 ? `found ${listOf(found)}` : `there is no ${path}`,
      );
    }
    const wanted = seen.recordedPath(path);
    const inWorktree = seen.worktrees.states.get(wanted);
    // On disk, each file of a new worktree is created too.
    if (inWorktree && state !== "created") return passIf(inWorktree === state, `${path} was ${inWorktree}`);
    const [wasThere, isThere] = [seen.before.has(wanted), seen.after.has(wanted)];
    if (!wasThere && !isThere) return passIf(false, `${path} was not there before or after`);
    const hasChanged = seen.changes.some((change) => change.path === wanted || change.path.startsWith(`${wanted}/`));
    const actual = !wasThere ? "created" : !isThere ? "removed" : hasChanged ? "modified" : "unchanged";
    return passIf(actual === state, `${path} was ${actual}`);
  },
});
