// An agent's own process runs what its settings name, such as plug-ins and servers, and that process can read its login.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { readTextIfPresent } from "../../system/files.js";
import { listAll } from "../../system/walk.js";

/** The first file at or below `paths` that is not as `ours` has it. Both are by path from the fresh HOME. */
export function changedStartupFile(
  sandbox: Sandbox,
  paths: string[],
  ours: Record<string, string>,
): string | undefined {
  const statsOf = (path: string): ReturnType<typeof lstatSync> =>
    lstatSync(join(sandbox.home, path), { throwIfNoEntry: false });
  const filesAt = (path: string): string[] =>
    statsOf(path)?.isDirectory() ? listAll(join(sandbox.home, path)).map((name) => `${path}/${name}`) : [path];
  // One of ours may have been removed, such as the plug-in that guards the login.
  const expected = Object.keys(ours).filter((file) => paths.some((path) => file.startsWith(`${path}/`)));
  return [...paths.flatMap(filesAt), ...expected].find((path) => {
    const text = ours[path];
    if (text === undefined) return statsOf(path) !== undefined;
    return !statsOf(path)?.isFile() || readTextIfPresent(join(sandbox.home, path)) !== sandbox.inside(text);
  });
}
