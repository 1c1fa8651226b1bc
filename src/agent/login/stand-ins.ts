// An agent with a login finds a script of ours in place of each shell, and of git. That acts before the program reads a file
// of the trial's that can name a command, such as `.profile` or `.git/config`.
import { join } from "node:path";
import { shellWord } from "../../core/shell.js";
import { type Bind, GUARD_FOLDER, guardFolder } from "../../sandbox/confinement.js";
import { furnishHome } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { realPath } from "../../system/paths.js";
import { isExecutable, searchPath } from "../../system/programs.js";
import type { Replacement } from "./inner-sandbox.js";

const PROGRAMS = ["sh", "bash", "zsh", "pwsh", "git"];
/** Agents look in these whatever PATH says. The first has the `sh` that runs our scripts. */
const USUAL_FOLDERS = ["/bin", "/usr/bin", "/usr/local/bin"];

/** For each, `at` is its usual place and `source` is where it is found while a stand-in is there. */
export function realPrograms(sandbox: Sandbox): Replacement[] {
  const folders = [...USUAL_FOLDERS, ...searchPath(sandbox.trustedVariables)];
  const found = folders.flatMap((folder) => PROGRAMS.map((name) => join(folder, name))).filter(isExecutable);
  return [...new Set(found.map(realPath))].map((at, index) => ({
    source: join(guardFolder(sandbox), `real-${index}`),
    at,
  }));
}

/** `guard` are the lines that they run first, except for a script in a read-only folder, which may start the agent. */
export function standIns(sandbox: Sandbox, programs: Replacement[], guard: string): Bind[] {
  return programs.flatMap(({ source: real, at }, index) => {
    const name = `${GUARD_FOLDER}/stand-in-${index}`;
    const run = `exec ${shellWord(real)} "$@"`;
    // A script's first line may give one option, which then comes before it.
    const text = `#!${programs[0]?.source} -p
for word in "\${1-}" "\${2-}"; do
  case $word in /*) [ -w "\${word%/*}" ] || ${run} ;; -*[cC]*) ;; -*) continue ;; esac
  break
done
${guard}${run}
`;
    furnishHome(sandbox, { [name]: text, [`${GUARD_FOLDER}/real-${index}`]: "" });
    return [
      { source: at, at: real, hidden: [] },
      { source: join(sandbox.home, name), at, hidden: [] },
    ];
  });
}
