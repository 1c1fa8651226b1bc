import {
  closeSync,
  constants,
  createReadStream,
  fstatSync,
  lstatSync,
  openSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { shellWord } from "../core/shell.js";
import { link } from "../system/files.js";
import { forShell, isInside, realPath } from "../system/paths.js";
import type { Folders } from "./confinement.js";
import { clearWay } from "./restore.js";
import type { Sandbox } from "./sandbox.js";

/** Writes files and links, by path from the fresh HOME. Text that starts with `#!` is made executable. */
export function furnishHome(sandbox: Sandbox, files: Record<string, string>, links: Record<string, string> = {}): void {
  const place = (path: string): string => clearWay(sandbox, join(sandbox.home, path));
  for (const [path, text] of Object.entries(files)) {
    writeFileSync(place(path), sandbox.inside(text), { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  for (const [path, target] of Object.entries(links)) link(target, place(path));
}

/**
 * The text of a file that a confined program wrote, from the byte `start`. There is none if it is missing,
 * or if it has been swapped for a pipe or for a link out of the private folder.
 */
export async function* readInside({ root }: Folders, file: string, start = 0): AsyncGenerator<string> {
  if (!isInside(realPath(root), realPath(file))) return;
  let fd: number;
  try {
    fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch {
    return;
  }
  if (fstatSync(fd).isFile()) yield* createReadStream("", { fd, start, encoding: "utf8" });
  else closeSync(fd);
}

/** Puts a folder first on the PATH of every program that starts from now on. A login shell sets PATH anew, so it is told too. */
export function addToPath(sandbox: Sandbox, folder: string): void {
  const line = `export PATH=${shellWord(`${forShell(folder)}:`)}"$PATH"\n`;
  for (const profile of [".profile", ".zprofile"]) addToHomeFile(sandbox, profile, line);
  sandbox.prependToPath(folder);
}

/** Adds a line to a file of the fresh HOME, which set-up may have written. */
export function addToHomeFile(sandbox: Sandbox, path: string, line: string): void {
  const file = join(sandbox.home, path);
  const earlier = lstatSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, "utf8") : "";
  furnishHome(sandbox, { [path]: earlier.replace(/(?<=[^\n])$/, "\n") + line });
}
