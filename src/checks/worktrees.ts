// A new git worktree is full of files that are new on disk, though the agent only had them checked out.
import { isAbsolute, posix } from "node:path";
import type { Observation } from "../evidence/observation.js";

/** A worktree's `.git` is a file of one line, which names the main work tree. */
const POINTER = /^gitdir: (.*)\/(\.git\/worktrees\/[^/]+)$/;

/** The path in the main work tree of each file in a new worktree that is not new work, by its own path. */
type Copies = Map<string, string>;

/** With `orEdited`, the files that the agent went on to change there count too. */
export function copiesIn(seen: Observation, { orEdited = false } = {}): Copies {
  const created = seen.changes.flatMap(({ path, change }) => (change === "created" ? [path] : []));
  const copies: Copies = new Map();
  for (const pointer of created.filter((path) => path.endsWith("/.git") && !seen.fileAt(path)?.omitted)) {
    const [, main, data = ""] = POINTER.exec(seen.read(pointer)?.trim() ?? "") ?? [];
    if (main === undefined) continue;
    const folder = posix.dirname(pointer);
    const root = seen.relativePath(isAbsolute(main) ? main : posix.join(folder, main));
    const isTracked = trackedBy(posix.join(root, data, "index"), seen);
    for (const path of created.filter((path) => path.startsWith(`${folder}/`))) {
      const original = posix.join(root, path.slice(folder.length));
      // Work that was merged is in both places.
      const [was, now] = [seen.fileAt(original, seen.before), seen.fileAt(original)];
      // The agent itself brings over a file such as `.env`.
      if (was && !isTracked(path.slice(folder.length + 1))) continue;
      const isSame = [was, now].some((entry) => entry && entry.hash === seen.fileAt(path)?.hash);
      if (isSame || (orEdited && was)) copies.set(path, original);
    }
  }
  return copies;
}

/** In git's index, a path follows two bytes that end with its length, and ends with a NUL. */
function trackedBy(index: string, seen: Observation): (path: string) => boolean {
  const entry = seen.fileAt(index);
  const bytes = Buffer.from(entry && !entry.omitted ? seen.blobs.read(entry.hash) : []);
  return (path) => bytes.includes(Buffer.concat([Buffer.of(Buffer.byteLength(path)), Buffer.from(`${path}\0`)]));
}

/** Like `seen.matching`. A glob that does not also match a copy's original asks for the worktree itself, and finds it. */
export function matchingLess(copies: Copies, glob: string, paths: string[], seen: Observation): string[] {
  const originals = new Set<string | undefined>(seen.matching(glob, [...copies.values()]));
  return seen.matching(glob, paths).filter((path) => !originals.has(copies.get(path)));
}
