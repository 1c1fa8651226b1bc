// A new git worktree is full of files that are new on disk, though the agent only had them checked out.
import { posix } from "node:path";
import { filterByGlob } from "../core/glob.js";
import { diffTrees, type FileChange, type Tree } from "../core/tree.js";
import type { Worktree } from "../core/trial.js";
import { foldersAbove } from "../system/paths.js";
import type { Observation } from "./observation.js";

/** Tells a trial's own work from what its new worktrees only repeat. */
export class Worktrees {
  /** The changes on disk, less the checkouts. */
  readonly ownChanges: FileChange[] = [];
  /** The files that are still as git checked them out. */
  readonly #checkedOut = new Set<string>();
  readonly #worktrees: Worktree[];
  readonly #seen: Observation;

  constructor(seen: Observation) {
    this.#seen = seen;
    this.#worktrees = seen.evidence.worktrees ?? [];
    const folders = new Set(this.#worktrees.map(({ folder }) => folder));
    const told = new Map(this.#worktrees.flatMap(({ changes }) => changes.map(({ path, change }) => [path, change])));
    for (const { path, change } of diffTrees(seen.before, seen.after)) {
      const place = [path, ...foldersAbove(path)].find((way) => folders.has(way) || told.has(way));
      if (place === undefined || change !== "created") this.ownChanges.push({ path, change });
      else if (folders.has(place)) this.#checkedOut.add(path);
      else this.ownChanges.push({ path, change: told.get(path) === "modified" ? "modified" : change });
    }
    for (const [path, change] of told)
      if (change === "removed" && !seen.before.has(path) && !seen.after.has(path))
        this.ownChanges.push({ path, change });
  }

  /** The checked-out files that a glob asks for, by naming the worktree's folder or its `.git`. */
  checkedOutAt(glob: string): string[] {
    const found = this.#seen.matching(glob, [...this.#checkedOut]);
    const originals = this.#originalsAt(glob, found);
    return found.filter((path) => !originals.has(path) || glob.endsWith("/.git"));
  }

  /** Of the files that a glob `found`, one that equals its original counts once. A checkout that the main work tree has moved on from does not count. */
  withoutCopies(glob: string, found: string[]): string[] {
    if (this.#worktrees.length === 0) return found;
    const seen = this.#seen;
    const [isFound, originals] = [new Set(found), this.#originalsAt(glob, found)];
    return found.filter((path) => {
      const original = originals.get(path);
      if (original === undefined) return true;
      const isSameIn = (tree: Tree): boolean =>
        tree.has(original) && seen.fileAt(original, tree)?.hash === seen.fileAt(path)?.hash;
      const isRepeated = isFound.has(original) && isSameIn(seen.after);
      return !isRepeated && !(this.#checkedOut.has(path) && isSameIn(seen.before));
    });
  }

  /** The path that a file of a new worktree has, or would have, in the main work tree. */
  originalOf(path: string): string | undefined {
    const home = this.#worktrees.findLast(({ folder }) => path.startsWith(`${folder}/`));
    return home && posix.join(home.main, path.slice(home.folder.length));
  }

  /** The original of each of `paths`, where the glob means that too. */
  #originalsAt(glob: string, paths: string[]): Map<string, string> {
    const pairs = paths.flatMap((path) => {
      const original = this.originalOf(path);
      return original === undefined ? [] : [[path, original] as const];
    });
    const meant = new Set(filterByGlob(this.#seen.relativePath(glob), [...new Map(pairs).values()]));
    return new Map(pairs.filter(([, original]) => meant.has(original)));
  }
}
