// Keeps an agent's keys and login from the shells that it starts.
import { join } from "node:path";
import { shellWord } from "../../core/shell.js";
import { type Bind, GUARD_FOLDER } from "../../sandbox/confinement.js";
import { addToHomeFile, furnishHome } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { toPosix } from "../../system/paths.js";
import type { Environment } from "../../system/process.js";
import { mayExposeLogin } from "./exposure.js";
import { innerSandbox, isOutside } from "./inner-sandbox.js";
import { isBeforeAgent, realPrograms, standIns } from "./stand-ins.js";

/** Bash is told to read this file whenever it starts. */
const SHELL_START = `${GUARD_FOLDER}/start`;
/** These lead to it. Zsh always reads the first, and Bash reads the second instead when its input is a socket. */
const USUAL_STARTS = [".zshenv", ".bashrc"];
const GUARDED_SHELL = `${GUARD_FOLDER}/shell`;
const GUARDED_STARTER = `${GUARD_FOLDER}/program`;

/** The variables among `keys` that the agent's commands must not get: all but those that `--env` gives to every program. */
export function withheldKeys(keys: string[], { variables }: Sandbox): string[] {
  return [...new Set(keys)].filter((name) => /^\w+$/.test(name) && variables[name] === undefined);
}

/** A line of shell that takes them away. */
export function unsetLine(keys: string[], sandbox: Sandbox): string {
  const names = withheldKeys(keys, sandbox);
  return names.length > 0 ? `unset ${names.join(" ")}\n` : "";
}

/**
 * Has each shell that the agent starts drop the keys. Where the agent holds a real login, they also move to the inner
 * sandbox. Returns what the agent must be started with for that. The guarded programs run the lines `onceMoved` there.
 */
export function guardShells(
  sandbox: Sandbox,
  keys: string[],
  hasLogin: boolean,
  onceMoved = "",
): { env: Environment; overlays: Bind[] } {
  const unset = unsetLine(keys, sandbox);
  const programs = sandbox.mode === "os" && process.platform === "linux" ? realPrograms(sandbox) : [];
  const dropping = unset && programs.length > 0 ? `${isBeforeAgent(sandbox, programs)} || ${unset}` : unset;
  furnishHome(sandbox, { [SHELL_START]: unlessStartingAgent(dropping, sandbox) });
  // By the variable, which only the agent's own shells have.
  for (const file of USUAL_STARTS) addToHomeFile(sandbox, file, `[ -z "\${BASH_ENV-}" ] || . "$BASH_ENV"\n`);
  const env = { BASH_ENV: toPosix(join(sandbox.home, SHELL_START)) };
  if (!hasLogin || sandbox.mode !== "os") return { env, overlays: [] };

  const inner = innerSandbox(sandbox, programs);
  const guard = unset + (inner ? movingTo(sandbox, inner) : "");
  const script = (command: string): string => `#!/bin/sh\n${guard}${onceMoved}exec ${command}\n`;
  furnishHome(sandbox, { [GUARDED_SHELL]: script(`"\${SHELL:-/bin/sh}" -c "$1"`), [GUARDED_STARTER]: script('"$@"') });
  if (!inner) return { env, overlays: [] };
  // The inner sandbox puts the trial's folders back. A user who exposes the login may have no such sandbox.
  const path = !mayExposeLogin() && { PATH: sandbox.trustedVariables.PATH };
  return { env: { ...env, ...path }, overlays: standIns(sandbox, programs, guard) };
}

/** The paths of two programs that `guardShells` writes for an agent with a login. */
export interface GuardedPrograms {
  /** Runs a line in SHELL, which an agent sets for its own commands, or else in `sh`. */
  shell: string;
  /** Runs its arguments as they are. */
  starter: string;
}

/** Undefined outside the `os` sandbox. */
export function guardedPrograms({ mode, home, inside }: Sandbox): GuardedPrograms | undefined {
  if (mode !== "os") return undefined;
  return { shell: inside(join(home, GUARDED_SHELL)), starter: inside(join(home, GUARDED_STARTER)) };
}

/** The agent may be started by a script of the machine's, such as a version manager's shim, which must pass the keys on. */
function unlessStartingAgent(line: string, { root }: Sandbox): string {
  if (!line) return "";
  const flags = `"\${BASH_EXECUTION_STRING:+c}\${ZSH_EXECUTION_STRING:+c}$-"`;
  const scripts = `${shellWord(toPosix(root))}/*) ${line};; /*) ;; *) [ ! -f "$0" ] || ${line}`;
  return `case ${flags} in *[cis]*) ${line}esac\ncase $0 in ${scripts}esac\n`;
}

/** A line that runs its script again in the inner sandbox. Where that cannot be made, the script goes on only if the user has allowed it. */
function movingTo(sandbox: Sandbox, inner: string): string {
  const conditions = [isOutside(sandbox), ...(mayExposeLogin() ? [`${inner} /bin/sh -c : 2>/dev/null`] : [])];
  return `if ${conditions.join(" && ")}; then exec ${inner} "$0" "$@"; fi\n`;
}
