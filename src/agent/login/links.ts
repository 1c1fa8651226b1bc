// An agent follows a link that is named as its instructions or its skills are, unasked. One that leads to the login would put
// that in the prompt. The search for one runs inside the sandbox, where links lead elsewhere than outside.
import { readFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { shellWord } from "../../core/shell.js";
import { GUARD_FOLDER } from "../../sandbox/confinement.js";
import { furnishHome } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { builtFile } from "../../system/package.js";
import { finish } from "../../system/process.js";
import { refusesExposure } from "./exposure.js";
import type { LinkSearch } from "./link-finder.js";

const PROGRAM = `${GUARD_FOLDER}/link-finder.mjs`;
const SEARCH = `${GUARD_FOLDER}/links.json`;
const FOUND = ".link-to-login";

/** Names such a link. That may be one which a hook has found earlier. `own` are the paths of ours. */
export async function whyLinked(sandbox: Sandbox, own: string[]): Promise<string | undefined> {
  const { root, workspace, home, tmp, logins, loginLinks } = sandbox;
  const except = [...own, ...sandbox.loginNames].map((path) => basename(path));
  const found = join(tmp, FOUND);
  const search: LinkSearch = { root, workspace, home, closed: [...logins, ...loginLinks], except, found };
  furnishHome(sandbox, {
    [PROGRAM]: readFileSync(builtFile("link-finder.mjs"), "utf8"),
    [SEARCH]: JSON.stringify(search),
  });
  const { code, stdout } = await finish(sandbox.start(finder(sandbox)));
  if (code !== 0) return "the trial's folder could not be searched for links to your login";
  return stdout ? `${relative(sandbox.inside(workspace), stdout)} is a link to your login` : undefined;
}

/**
 * The words of a hook that sets such a link aside, since a call may load more instructions. `whyLinked` must be asked before
 * the turn, which readies the hook, and after it.
 */
export function linkHookWords(sandbox: Sandbox, hasLogin: boolean): string[] | undefined {
  return hasLogin && refusesExposure(sandbox) ? [...finder(sandbox), "hook"] : undefined;
}

export function linkHookCommand(sandbox: Sandbox, hasLogin: boolean): string | undefined {
  return linkHookWords(sandbox, hasLogin)?.map(shellWord).join(" ");
}

function finder({ home }: Sandbox): string[] {
  return [process.execPath, join(home, PROGRAM), join(home, SEARCH)];
}
