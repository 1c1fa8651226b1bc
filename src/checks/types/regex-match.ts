import { z } from "zod";
import { LIMITS } from "../../core/limits.js";
import { compilePattern, countMatches, findMatch, PatternTimeout, withinTimeLimit } from "../../core/pattern.js";
import { plural, startOfText } from "../../core/text.js";
import { ANY_TOOL, defineCheck } from "../define.js";
import * as field from "../fields.js";
import { replyPart } from "../fields.js";
import { passIf, skipped } from "../grades.js";
import { gradeSearch, lookIn } from "../searched-text.js";
import { answerInPrompt, cannotFail, describeMatch, searchedPart, TARGET_NAMES } from "../wording.js";

/** A pattern that matches all of these matches any reply. */
const UNRELATED_REPLIES = ["x", "7", "No.", "I could not do that,\nsorry!", "好"];

export const regexMatch = defineCheck({
  schema: z.object({
    pattern: field.pattern,
    target: z.enum([...replyPart.options, "trace", "created_files", "mock_calls"]).optional(),
    case_insensitive: z.boolean().optional(),
    flags: field.flags.optional(),
    negate: z.boolean().optional(),
    count: field.count.optional(),
  }),
  passesIdle: ({ pattern, flags = "", case_insensitive, negate = false, count, target }) => {
    const regex = compilePattern(pattern, flags + (case_insensitive ? "i" : ""));
    const holdsFor = (text: string): boolean =>
      (count === undefined ? findMatch(regex, text) !== null : countMatches(regex, text) === count) !== negate;
    return (isReply(target) || target === "trace" ? UNRELATED_REPLIES : [""]).every(holdsFor);
  },
  describe: (params) => `${searchedPart(params.target)} ${describeMatch(params)}`,
  restsOnTools({ count, negate = false, target }, hasPassed) {
    const isFound = count === undefined && hasPassed !== negate;
    return target === "trace" && !isFound ? [ANY_TOOL] : [];
  },
  lint({ pattern, flags = "", case_insensitive, negate, count, target }, { prompt }) {
    if (negate || count !== undefined || mayForbid(pattern)) return [];
    // This is how other tools' "the run completed" is read. It is meant to ask no more.
    if (pattern === "\\S" && target === "all_assistant_text") return [];
    if (matchesAll(pattern, flags, ["", ...UNRELATED_REPLIES])) return [cannotFail("its pattern matches any text")];
    if (!isReply(target)) return [];
    if (matchesAll(pattern, flags, UNRELATED_REPLIES))
      return [{ ...cannotFail("its pattern matches any reply that is not empty"), severity: "warning" }];
    return matchesAll(pattern, flags + (case_insensitive ? "i" : ""), [prompt]) ? [answerInPrompt(pattern)] : [];
  },
  grade: async (params, { seen }) => {
    const { pattern, flags = "", case_insensitive, count, target = "result", negate = false } = params;
    const regex = compilePattern(pattern, flags + (case_insensitive ? "i" : ""));
    if (count === undefined) return gradeSearch(seen, regex, `/${pattern}/`, params);
    const found = await lookIn(
      seen,
      { target, first: "words" },
      async (pieces) => {
        const { text, isWhole } = await startOfText(pieces, LIMITS.eventBytes);
        return isWhole ? countMatches(regex, text) : undefined;
      },
      (matches) => matches !== 0,
    );
    if (found === undefined) return skipped(`${TARGET_NAMES[target]} is too long for its matches to be counted`);
    return passIf((found === count) !== negate, `${TARGET_NAMES[target]} has ${plural(found, "match", "matches")}`);
  },
});

/** As `^(?!.*sorry)` and `^.{0,500}$` do. Such a pattern matches most texts, and still fails the one that it is about. */
function mayForbid(pattern: string): boolean {
  if (/\(\?<?!/.test(pattern)) return true;
  const whole = /^(?:\(\?\w+\))*(?:\^|\\A)(.*)(?:\$|\\[zZ])$/s.exec(pattern)?.[1];
  return whole !== undefined && !/^(\.|\[\\s\\S\])[*+]$/.test(whole);
}

function isReply(target = "result"): boolean {
  return target === "result" || target === "all_assistant_text";
}

function matchesAll(pattern: string, flags: string | undefined, texts: string[]): boolean {
  const regex = compilePattern(pattern, flags);
  const test = (): boolean => texts.every((text) => regex.test(text));
  try {
    // The time limit costs a thread, and a pattern with one plain repetition cannot need it.
    return /\)[*+{]|[*+}].*[*+}]/s.test(pattern) ? withinTimeLimit(pattern, test) : test();
  } catch (error) {
    if (error instanceof PatternTimeout) return false;
    throw error;
  }
}
