// An agent on PATH may be a script that hands its arguments to the real program, which a sandbox must then show too.
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { KiB } from "../core/limits.js";
import { isFile, readStart } from "../system/files.js";
import { isExecutable } from "../system/programs.js";

/** One that starts a program or sets a variable, and not one that reads a file of settings. */
const STARTING_LINE = /^[ \t]*(?:exec\b|(?:export )?\w+=|[^#\n]*\$\{?[@*]).*/gm;
const WORD = /"([^"]*)"|'([^']*)'|[^\s"'=;]+/g;
const FROM_HOME = /^(~|\$HOME|\$\{HOME\})\//;

export interface Wrapped {
  path: string;
  /** Set where the script names it from HOME, so that it must be at this path from the fresh one. */
  fromHome?: string;
}

/** The programs that a script names by their paths, and those that they name in turn. */
export function wrappedBy(program: string, seen = [program]): Wrapped[] {
  if (readStart(program, 2) !== "#!") return [];
  const lines =
    readStart(program, 16 * KiB)
      .replaceAll("\\\n", "")
      .match(STARTING_LINE) ?? [];
  const named = lines
    .flatMap((line) => [...line.matchAll(WORD)].map(([word, double, single]) => double ?? single ?? word))
    .map((word): Wrapped => {
      const fromHome = FROM_HOME.test(word) ? word.replace(FROM_HOME, "") : undefined;
      return { path: fromHome ? join(homedir(), fromHome) : word, fromHome };
    })
    .filter(({ path }) => isAbsolute(path) && isProgram(path) && !seen.includes(path));
  return named.flatMap((each) => [each, ...wrappedBy(each.path, [...seen, each.path])]);
}

/** The line may also name a file of settings or keys, which stays hidden even if its mode lets it be run. */
function isProgram(path: string): boolean {
  if (/\.[cm]?js$/.test(path)) return isFile(path);
  const start = isExecutable(path) ? readStart(path, 64) : "";
  return start.startsWith("#!") || start.includes("\0");
}
