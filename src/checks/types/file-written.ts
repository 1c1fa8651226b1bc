import { z } from "zod";
import { asString } from "../../core/json.js";
import { compilePattern, findMatch } from "../../core/pattern.js";
import { plural, quote } from "../../core/text.js";
import { isGitData } from "../../core/tree.js";
import type { Observation } from "../../evidence/observation.js";
import { defineCheck } from "../define.js";
import * as field from "../fields.js";
import { listOf, passIf } from "../grades.js";
import { andList, quoteAll } from "../wording.js";
/** Decided by the disk, so a file made by a shell command counts and a Write that failed does not. */
export const fileWritten = defineCheck({
  schema: z.object({
    path_glob: field.text,
    min_count: z.int().min(1).optional(),
    content_contains: field.texts.optional(),
    content_matches: field.pattern.optional(),
  }),
  describe: (params) =>
    `Writes ${params.min_count ? `${plural(params.min_count, "file")} at ` : ""}${params.path_glob}${andList([
      params.content_contains?.length && `containing ${quoteAll(params.content_contains)}`,
      params.content_matches && `matching /${params.content_matches}/`,
    ])}`,

  grade: async (params, { seen }) => {
    const { path_glob: glob, min_count: min = 1, content_contains: phrases = [], content_matches: pattern } = params;
    const written = (await writtenFiles(seen)).filter((path) => !isGitData(path) || isGitData(glob));
    const { made: matching, checkedOut } = seen.worktrees.madeAt(glob, written, ["created", "modified"]);
    if (matching.length === 0 && checkedOut.length > 0)
      return passIf(false, `nothing was written at ${glob}, where git only checked out ${listOf(checkedOut)}`);
    if (matching.length === 0) {
      return passIf(
        false,
        written.length > 0 ? `nothing was written at ${glob}, only ${listOf(written)}` : "no file was written",
      );
    }
    const wrote = `wrote ${listOf(matching)}`;
    if (matching.length < min) return passIf(false, `${wrote}, fewer than ${min} files`);

    const contents: string[] = [];
    if (phrases.length > 0 || pattern)
      for await (const { content } of seen.contentsOf(matching)) contents.push(content);
    const inSome = (test: (content: string) => boolean): boolean => contents.some(test);
    const missing = phrases.find((phrase) => !inSome((content) => content.includes(phrase)));
    if (missing !== undefined) return passIf(false, `${wrote}, without ${quote(missing)}`);
    if (pattern && !inSome((content) => findMatch(compilePattern(pattern), content) !== null)) {
      return passIf(false, `${wrote}, with no match for /${pattern}/`);
    }
    return passIf(true, phrases.length > 0 || pattern ? `${wrote}, with the wanted content` : wrote);
  },
});

/** The files that changed, and those that a successful Write gave the content they already had. */
async function writtenFiles(seen: Observation): Promise<string[]> {
  const paths = new Set(seen.changes.map((change) => change.path));
  const writes = new Map<string, string>();
  for await (const event of seen.events()) {
    if (event.type === "tool_call" && event.tool === "Write") {
      const path = seen.relativePath(asString(event.input.file_path) ?? "");
      if (!paths.has(path) && seen.fileAt(path) && seen.read(path) === event.input.content) writes.set(event.id, path);
    }
    const path = event.type === "tool_result" && !event.is_error && writes.get(event.id);
    if (path) paths.add(path);
  }
  return [...paths].filter((path) => seen.fileAt(path));
}
