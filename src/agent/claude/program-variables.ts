// Claude Code takes the variables of a workspace's settings for itself, also when a trial edits them. Some would run the trial's code
// in a program that has not yet moved to the inner sandbox.
import { join } from "node:path";
import { MiB } from "../../core/limits.js";
import { shellWord } from "../../core/shell.js";
import { GUARD_FOLDER } from "../../sandbox/confinement.js";
import { furnishHome } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { statOf } from "../../system/files.js";
import { realPath } from "../../system/paths.js";
import type { Environment } from "../../system/process.js";
import { usualPlaces } from "../login/stand-ins.js";
import { variablesOf } from "./settings.js";
import { workspaceSettings } from "./workspace-settings.js";

const COMMAND_START = `${GUARD_FOLDER}/command-start`;

export const SHELL_VARIABLES = ["CLAUDE_CODE_SHELL", "SHELL"];
const LIBRARY_VARIABLES = ["LD_PRELOAD", "LD_AUDIT", "LD_LIBRARY_PATH", "GCONV_PATH"];
const GUARD_VARIABLES = ["CLAUDE_CODE_SHELL_PREFIX", "CLAUDE_ENV_FILE", "BASH_ENV"];
/** A wrapper may add to these what the agent needs. */
const FOR_WRAPPERS = ["PATH", "LD_LIBRARY_PATH"];

/** The values that our settings hold them to. `own` is all that `program` is started with. */
export function heldVariables(sandbox: Sandbox, program: string, own: Environment): Record<string, string> {
  const theirs = variablesOf(workspaceSettings(sandbox));
  const left = isWrapper(program) ? FOR_WRAPPERS.filter((name) => theirs[name] === undefined) : [];
  const names = [...SHELL_VARIABLES, ...LIBRARY_VARIABLES, ...GUARD_VARIABLES, "PATH"].filter(
    (name) => !left.includes(name),
  );
  const isGuardedShell = (name: string): boolean =>
    SHELL_VARIABLES.includes(name) && usualPlaces(sandbox).includes(theirs[name] ?? "");
  return Object.fromEntries(names.map((name) => [name, (isGuardedShell(name) ? theirs : own)[name] ?? ""]));
}

/** Claude Code's own executable has a whole runtime in it. A version manager's is large too, but has another name. */
function isWrapper(program: string): boolean {
  return !realPath(program).includes("claude") || (statOf(program)?.size ?? 0) < 32 * MiB;
}

/** Lines of shell that give a command or a hook the workspace's own values, once it has moved. */
export function restoringLines(sandbox: Sandbox): string {
  const theirs = variablesOf(workspaceSettings(sandbox));
  const unlessSet = (name: string): string => `[ -n "$${name}" ] || unset ${name}\n`;
  const libraries = LIBRARY_VARIABLES.map((name) =>
    theirs[name] === undefined ? unlessSet(name) : `export ${name}=${shellWord(theirs[name])}\n`,
  );
  return [pathLine(sandbox), ...libraries, ...SHELL_VARIABLES.map(unlessSet)].join("");
}

/** Writes what a command runs first, and gives its path. By then a snapshot of the shell has put the agent's PATH back. */
export function commandStart(sandbox: Sandbox): string {
  furnishHome(sandbox, { [COMMAND_START]: `. "$BASH_ENV"\n${pathLine(sandbox)}` });
  return join(sandbox.home, COMMAND_START);
}

/** What Claude Code and the case have put around the agent's PATH stays. */
function pathLine(sandbox: Sandbox): string {
  const { PATH } = variablesOf(workspaceSettings(sandbox));
  if (PATH === undefined) return "";
  const own = shellWord(sandbox.trustedVariables.PATH ?? "");
  return `case $PATH in *${own}*) PATH=\${PATH%%${own}*}${shellWord(PATH)}\${PATH#*${own}} ;; esac\n`;
}
