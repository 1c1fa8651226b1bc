// An agent with a login finds a script of ours in place of each shell, and of git. That acts before the program reads a file
// of the trial's that can name a command, such as `.profile` or `.git/config`.
import { basename, join, relative } from "node:path";
import { shellWord } from "../../core/shell.js";
import { type Bind, GUARD_FOLDER, guardFolder } from "../../sandbox/confinement.js";
import { furnishHome } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { realPath } from "../../system/paths.js";
import { isExecutable, searchPath } from "../../system/programs.js";
import type { Replacement } from "./inner-sandbox.js";

/** The stand-ins are themselves run by Bash, or else by `sh`. */
const PROGRAMS = ["bash", "sh", "zsh", "pwsh", "git"];
/** Not a version manager's one executable, to which many names lead. */
const OWN_FILE = /^(\w*sh|git)\b/;
/** Agents look in these whatever PATH says. */
const USUAL_FOLDERS = ["/bin", "/usr/bin", "/usr/local/bin"];

/**
 * Whether a shell with these arguments may be on the way to the agent, and so must keep the login: it runs a script in a
 * read-only folder, or `npx` has started it. This sets no variable, since one of that name may be exported.
 */
const STARTS_AGENT = `starts_agent() {
  [ "\${npm_command-}" = exec ] && grep -qs '^npm exec' /proc/$PPID/comm && return
  while [ $# -gt 0 ]; do
    case $1 in /*) [ ! -w "\${1%/*}" ]; return ;; --*) ;; -*[cC]*) break ;; *) [ -f "$1" ] && break ;; esac
    shift
  done
  false
}`;

/** The paths by which the machine's own are found. */
export function usualPlaces(sandbox: Sandbox): string[] {
  const folders = [...USUAL_FOLDERS, ...searchPath(sandbox.trustedVariables)];
  return PROGRAMS.flatMap((name) => folders.map((folder) => join(folder, name))).filter(isExecutable);
}

/** For each, `at` is its usual place and `source` is where it is found while a stand-in is there. A shell acts on its name, so that stays. */
export function realPrograms(sandbox: Sandbox): Replacement[] {
  return [...new Set(usualPlaces(sandbox).map(realPath))]
    .filter((path) => OWN_FILE.test(basename(path)))
    .map((at) => ({ source: join(guardFolder(sandbox), "real", at), at }));
}

/** `guard` are the lines that they run first. */
export function standIns(sandbox: Sandbox, programs: Replacement[], guard: string): Bind[] {
  // With this option, Bash takes no file or function from its variables.
  const firstLine = `#!${programs[0]?.source}${programs[0]?.at.endsWith("/bash") ? " -p" : ""}`;
  return programs.flatMap(({ source: real, at }, index) => {
    const name = `${GUARD_FOLDER}/stand-in-${index}`;
    const run = `exec ${shellWord(real)} "$@"`;
    const exception = basename(at).startsWith("git") ? "" : `${STARTS_AGENT}\nstarts_agent "$@" && ${run}\n`;
    furnishHome(sandbox, {
      [name]: `${firstLine}\n${exception}${guard}${run}\n`,
      [relative(sandbox.home, real)]: "",
    });
    return [
      { source: at, at: real, hidden: [] },
      { source: join(sandbox.home, name), at, hidden: [] },
    ];
  });
}
