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

/** With these, a shell that keeps the login reads no file of the trial's HOME. */
const NO_START_FILES: Record<string, string> = { bash: " --norc --noprofile", zsh: " -f" };

/**
 * A test in shell for the agent not having started yet: this shell descends from the sandbox's first program, which is process 2,
 * through the machine's shells alone. One that the agent starts has the agent above it, or has lost its parent.
 */
export function isBeforeAgent({ hasNetworkLimit }: Sandbox, programs: Replacement[]): string {
  const shells = programs.filter(({ at }) => !isGit(at)).flatMap(({ source, at }) => [source, at]);
  const isShell = shells.map((path) => `[ /proc/$pid/exe -ef ${shellWord(path)} ]`).join(" || ") || "false";
  const toParent = `read -r stat < /proc/$pid/stat; pid=\${stat##*) ? }; pid=\${pid%% *}`;
  const atFirst = "[ $pid != 2 ] || exit 0";
  // Under a network limit, the first program is ours and starts the wrapper.
  const steps = hasNetworkLimit ? [toParent, atFirst] : [atFirst, toParent];
  return `(pid=$$; while ${isShell}; do ${steps.join("; ")}; done; exit 1) 2>/dev/null`;
}

function isGit(path: string): boolean {
  return basename(path).startsWith("git");
}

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
    const exception = isGit(at) ? "" : keepingLogin({ source: real, at }, isBeforeAgent(sandbox, programs));
    furnishHome(sandbox, {
      [name]: `${firstLine}\n${exception}${guard}exec ${shellWord(real)} "$@"\n`,
      [relative(sandbox.home, real)]: "",
    });
    return [
      { source: at, at: real, hidden: [] },
      { source: join(sandbox.home, name), at, hidden: [] },
    ];
  });
}

/** The lines that run a shell where it is, if it is on the way to the agent. */
function keepingLogin({ source, at }: Replacement, isBefore: string): string {
  const flags = NO_START_FILES[basename(at).replace(/\W.*/, "")];
  // Any other shell reads no such file as long as it is only given a line.
  const isQuiet = flags ? "true" : '[ "$1" = -c ]';
  const condition = `starts_agent "$@" || { ${isQuiet} && ${isBefore}; }`;
  return `${STARTS_AGENT}\nif ${condition}; then exec ${shellWord(source)}${flags ?? ""} "$@"; fi\n`;
}
