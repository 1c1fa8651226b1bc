// An agent on PATH may be a script that hands its arguments to the real program, which a sandbox must then show too.
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { KiB } from "../core/limits.js";
import { isFile, readStart } from "../system/files.js";
import { isExecutable, splitWords } from "../system/programs.js";

const FROM_HOME = /^(~|\$HOME|\$\{HOME\})\//;

export interface Wrapped {
  path: string;
  /** Set where the script names it from HOME, so that it must be at this path from the fresh one. */
  fromHome?: string;
}

/** The programs that a script names on a line with `$@`, and those that they name in turn. */
export function wrappedBy(program: string, seen = [program]): Wrapped[] {
  if (readStart(program, 2) !== "#!") return [];
  const lines = readStart(program, 16 * KiB).match(/^[^#\n]*\$[@*].*/gm) ?? [];
  const named = lines
    .flatMap((line) => splitWords(line) ?? [])
    .map((word): Wrapped => {
      const fromHome = FROM_HOME.test(word) ? word.replace(FROM_HOME, "") : undefined;
      return { path: fromHome ? join(homedir(), fromHome) : word, fromHome };
    })
    .filter(({ path }) => isAbsolute(path) && isProgram(path) && !seen.includes(path));
  return named.flatMap((each) => [each, ...wrappedBy(each.path, [...seen, each.path])]);
}

/** The line may also name a file of settings or keys, which stays hidden. */
function isProgram(path: string): boolean {
  return /\.[cm]?js$/.test(path) ? isFile(path) : isExecutable(path);
}
