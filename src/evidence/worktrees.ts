// A new git worktree is full of files that are new on disk, though the agent only had them checked out.
import { isAbsolute, posix } from "node:path";
import { filterByGlob } from "../core/glob.js";
import { asStrings } from "../core/json.js";
import { diffTrees, type FileChange, type Tree } from "../core/tree.js";
import type { BlobStore } from "../store/blobs.js";
import { decodeText } from "../system/files.js";
import { foldersAbove, relativePosix } from "../system/paths.js";
import type { Observation } from "./observation.js";

/** A worktree's `.git` is a file of one line, which names a folder in the main work tree's `.git`. So is that of a submodule in it. */
const POINTER = /^gitdir: (.*)\/[^/]+\/worktrees\/[^/]+(\/modules\/.+)?$/;

type State = FileChange["change"] | "unchanged";

export interface Worktree {
  folder: string;
  /** The same folder in the main work tree. */
  main: string;
}

/** Those that are new in `after`, inner ones first. */
export function findWorktrees(before: Tree, after: Tree, blobs: BlobStore, workspace: string): Worktree[] {
  const worktrees: Worktree[] = [];
  const pointers = [...after].filter(([path]) => path.endsWith("/.git") && !before.has(path));
  for (const [path, entry] of pointers.sort(([a], [b]) => a.length - b.length)) {
    const text = entry.kind === "file" && !entry.omitted ? decodeText(blobs.read(entry.hash)) : "";
    const [, named, submodule] = POINTER.exec(text.trim()) ?? [];
    if (named === undefined) continue;
    const folder = posix.dirname(path);
    const main = isAbsolute(named) ? relativePosix(workspace, named) : posix.join(folder, named);
    worktrees.unshift({ folder, main: (submodule && originalOf(folder, worktrees)) || main });
  }
  return worktrees;
}

function homeOf(path: string, worktrees: Worktree[]): Worktree | undefined {
  return worktrees.find(({ folder }) => path.startsWith(`${folder}/`));
}

/** The path that a file of a worktree has, or would have, in the main work tree. */
function originalOf(path: string, worktrees: Worktree[]): string | undefined {
  const home = homeOf(path, worktrees);
  return home && posix.join(home.main, path.slice(home.folder.length));
}

/** Tells a trial's own work from what its new worktrees only repeat. */
export class Worktrees {
  readonly all: Worktree[];
  /** The changes on disk, less the checkouts. What was done both in a worktree and in the main work tree is there once. */
  readonly ownChanges: FileChange[] = [];
  /** What became of each file of a worktree. */
  readonly states = new Map<string, State>();
  /** The files of a worktree that are not among the `ownChanges`. */
  readonly #copies = new Set<string>();
  readonly #seen: Observation;

  constructor(seen: Observation) {
    const { before, after, blobs, evidence } = seen;
    this.#seen = seen;
    this.all = findWorktrees(before, after, blobs, evidence.workspace);
    const told = new Map(Object.values(evidence.worktrees ?? {}).flatMap((work) => Object.entries(work)));
    for (const { path, change } of diffTrees(before, after)) {
      const state = change === "created" ? this.#stateOf(path, told) : undefined;
      if (state) this.states.set(path, state);
      const isInMain = told.get(path) === "merged" || (this.#isSameIn(after, path) && !this.#isSameIn(before, path));
      if (state === "unchanged" || (state && isInMain)) this.#copies.add(path);
      else this.ownChanges.push({ path, change: state ?? change });
    }
    for (const [path, how] of told) {
      if (before.has(path) || after.has(path)) continue;
      this.states.set(path, "removed");
      if (how === "changed") this.ownChanges.push({ path, change: "removed" });
    }
  }

  /**
   * What was `made` at a glob: the agent's `own` files, and those in one of `states` in a worktree whose folder it names.
   * The rest that it names there were `checkedOut`.
   */
  madeAt(glob: string, own: string[], states: State[]): Record<"made" | "checkedOut", string[]> {
    const paths = [...this.states.keys()].filter((path) => this.#seen.after.has(path));
    const found = this.#seen.matching(glob, paths);
    // The folder around the workspace holds the main work tree too.
    const alsoInMain = this.#alsoInMain(glob.replace(/^\.\.\/(?=\*\*)/, ""), found);
    const isPointer = glob.endsWith("/.git");
    const named = found.filter((path) => isPointer || !alsoInMain.has(path));
    const isMade = (path: string): boolean => isPointer || states.includes(this.states.get(path) ?? "unchanged");
    const made = new Set([...this.#seen.matching(glob, own), ...named.filter(isMade)]);
    return { made: [...made], checkedOut: named.filter((path) => !made.has(path)) };
  }

  /** A glob that takes in a whole worktree, or spells out the path of a file that is `checkedOut`, can only be about that. */
  meansCheckout(glob: string, checkedOut: string[]): boolean {
    const isSpelledOut = (path: string): boolean => glob.endsWith(path.slice(homeOf(path, this.all)?.folder.length));
    const anyFile = this.all.map(({ folder }) => `${folder}/-`);
    return (
      !/[*?[]/.test(glob) ||
      checkedOut.some(isSpelledOut) ||
      filterByGlob(this.#seen.recordedPath(glob), anyFile).length > 0
    );
  }

  /** Of the files that a glob `found`, leaves out the copies that repeat the main work tree, or that it has moved on from. */
  withoutCopies(glob: string, found: string[]): string[] {
    if (this.#copies.size === 0) return found;
    const seen = this.#seen;
    const alsoInMain = this.#alsoInMain(glob, found);
    return found.filter((path) => {
      if (!this.#copies.has(path) || !alsoInMain.has(path)) return true;
      const original = originalOf(path, this.all) ?? path;
      return (
        seen.fileAt(original, seen.before)?.hash === seen.fileAt(original)?.hash && !this.#isSameIn(seen.before, path)
      );
    });
  }

  /** Of a file that is new on disk, if it is in a worktree. */
  #stateOf(path: string, told: Map<string, string>): State | undefined {
    const { before, evidence } = this.#seen;
    const folder = homeOf(path, this.all)?.folder;
    if (folder === undefined) return undefined;
    const place = [path, ...foldersAbove(path)].find((way) => way === folder || told.has(way));
    const how = place === folder ? undefined : told.get(place ?? path);
    if (how && how !== "merged") return how === "changed" ? "modified" : "created";
    if (path === `${folder}/.git` || (!how && evidence.worktrees?.[folder])) return "unchanged";
    // Where git does not say what was checked out, the main work tree stands for that.
    if (this.#isSameIn(before, path)) return "unchanged";
    return before.has(originalOf(path, this.all) ?? path) ? "modified" : "created";
  }

  #isSameIn(tree: Tree, path: string): boolean {
    const original = originalOf(path, this.all);
    if (original === undefined || !tree.has(original)) return false;
    return this.#seen.fileAt(original, tree)?.hash === this.#seen.fileAt(path)?.hash;
  }

  /** Those of `paths` whose original the glob means too. */
  #alsoInMain(glob: string, paths: string[]): Set<string> {
    const originals = paths.map((path) => originalOf(path, this.all));
    const meant = new Set<string | undefined>(filterByGlob(this.#seen.relativePath(glob), asStrings(originals)));
    return new Set(paths.filter((_, index) => meant.has(originals[index])));
  }
}
