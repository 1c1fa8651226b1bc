import { z } from "zod";
import { filterByGlob } from "../../core/glob.js";
import { isGitData } from "../../core/tree.js";
import { isDependencyFolder } from "../../core/world.js";
import type { Observation } from "../../evidence/observation.js";
import { defineCheck } from "../define.js";
import * as field from "../fields.js";
import { passIf } from "../grades.js";

const schema = z
  .object({ description: field.text.optional(), rubric: field.text.optional(), evidence_paths: field.texts.optional() })
  .refine((check) => check.description ?? check.rubric, "needs a rubric or a description");
type Params = z.output<typeof schema>;

/** A rubric, which the judge decides from some files alone. */
export const fuzzy = defineCheck({
  schema,
  describe: wording,
  question(params, seen) {
    const globs = params.evidence_paths ?? [];
    const files = artifacts(globs, seen);
    if (files.length > 0) return { text: wording(params), files };
    return passIf(
      false,
      `no evidence: ${globs.length > 0 ? `no file matches ${globs.join(", ")}` : "no file was written"}`,
    );
  },
});

function wording(params: Params): string {
  return [params.description, params.rubric].filter(Boolean).join(": ");
}

/** Globs start at the workspace or at the skill's folder, and a folder stands for its files. With none, the files that the agent wrote. */
function artifacts(globs: string[], seen: Observation): string[] {
  const [changed, files] = [seen.changes.map(({ path }) => path).filter((path) => seen.fileAt(path)), seen.files()];
  if (globs.length === 0) return changed.filter((path) => !isGitData(path));
  const isInstalled = (path: string): boolean =>
    seen.evidence.installed.some((folder) => path.startsWith(`${folder}/`));
  const isPackage = (path: string): boolean =>
    path.split("/").some((name) => isDependencyFolder(name) && !globs.some((glob) => glob.includes(name)));
  const own = files.filter((path) => !isPackage(path) && !isGitData(path) && !isInstalled(path));
  const wanted = globs.map((glob) => seen.relativePath(glob)).flatMap((glob) => [glob, `${glob}/**`]);
  const matches = wanted.flatMap((glob) => [
    ...seen.worktrees.withoutCopies(glob, filterByGlob(glob, own)),
    ...seen.evidence.installed.flatMap((folder) => filterByGlob(`${folder}/${glob}`, changed)),
  ]);
  return [...new Set(matches)];
}
