import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { GUARD_FOLDER } from "../../sandbox/confinement.js";
import { furnishHome } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { builtFile } from "../../system/package.js";
import { finish } from "../../system/process.js";
import type { LinkSearch } from "./link-finder.js";

const PROGRAM = `${GUARD_FOLDER}/link-finder.mjs`;

/** Why the agent must not start: a link would have it read its login to its model. `own` are ours, by path from HOME. */
export async function whyLinked(sandbox: Sandbox, own: string[]): Promise<string | undefined> {
  const { root, workspace, home, logins } = sandbox;
  const except = [...own.map((path) => join(home, path)), ...sandbox.loginNames];
  const search: LinkSearch = { root, workspace, home, closed: logins, except };
  furnishHome(sandbox, { [PROGRAM]: readFileSync(builtFile("link-finder.mjs"), "utf8") });
  const { code, stdout } = await finish(sandbox.start([process.execPath, join(home, PROGRAM), JSON.stringify(search)]));
  if (code !== 0) return "the trial's folder could not be searched for links to your login";
  return stdout ? `${relative(sandbox.inside(workspace), stdout)} is a link to your login` : undefined;
}
