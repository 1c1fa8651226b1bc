import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { MiB } from "../core/limits.js";
import { isFile } from "./files.js";

/** Variables that a git hook sets, which would point every command at the hook's repository. */
const LOCATION_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR)$/;

const MAX_EDITS = 20;
export const EDIT_ID_LENGTH = 12;

/** A read-only git command's stdout. Undefined if it fails, or if there is no git. */
export function gitBytes(cwd: string, args: string[], variables: Record<string, string> = {}): Buffer | undefined {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATION_VARIABLES.test(name)));
  const options = ["--no-optional-locks", "-c", "core.fsmonitor=false"];
  const result = spawnSync("git", [...options, ...args], { cwd, env: { ...env, ...variables }, maxBuffer: 1024 * MiB });
  return result.status === 0 ? result.stdout : undefined;
}

export function git(cwd: string, args: string[]): string | undefined {
  return gitBytes(cwd, args)?.toString().trimEnd();
}

/** The last commit that touched the paths, with `-dirty` if they have changed since. */
export function revisionOf(root: string, paths: string[], except: string[] = []): string {
  const specs = pathspecs(paths, except);
  const commit = paths.length > 0 && git(root, ["log", "-1", "--format=%h", "--", ...specs]);
  if (!commit) return "untracked";
  return git(root, ["status", "--porcelain", "--", ...specs]) ? `${commit}-dirty` : commit;
}

/** Git's ids, cut short, for the first few of the files that are edited or new. Nothing is stored. */
export function editsOf(root: string, paths: string[], except: string[]): string[] {
  const specs = pathspecs(paths, except);
  const files = [
    ["diff", "--name-only", "--relative", "-z", "HEAD"],
    ["ls-files", "-z", "--others", "--exclude-standard"],
  ]
    .flatMap((command) => git(root, [...command, "--", ...specs])?.split("\0") ?? [])
    .filter((path) => isFile(resolve(root, path)))
    .slice(0, MAX_EDITS);
  const ids = files.length > 0 ? git(root, ["hash-object", "--", ...files]) : undefined;
  return ids?.split("\n").map((id) => id.slice(0, EDIT_ID_LENGTH)) ?? [];
}

function pathspecs(paths: string[], except: string[]): string[] {
  return [...paths.map((path) => `:(literal)${path}`), ...except.map((path) => `:(exclude,literal)${path}`)];
}

/** The main work tree, where `root` is a linked one, and otherwise `root`. */
export function mainCheckoutOf(root: string): string {
  return (isFile(join(root, ".git")) && checkoutsOf(root)[1]) || root;
}

/** Every folder where git holds this repository's files: its work trees and its own data. */
export function checkoutsOf(root: string): string[] {
  const common = git(root, ["rev-parse", "--git-common-dir"]);
  if (common === undefined) return [];
  const data = resolve(root, common);
  const worktrees = (git(root, ["worktree", "list", "--porcelain"]) ?? "")
    .split("\n")
    .filter((line) => line.startsWith("worktree "))
    .map((line) => resolve(dirname(data), line.slice("worktree ".length)));
  return [data, ...worktrees];
}

/** Writes the files that `root` had at a commit into a folder. The repository is not touched: `index` is a path to use in place of its own. */
export function exportCommit(root: string, commit: string, folder: string, index: string): void {
  mkdirSync(folder, { recursive: true });
  const prefix = git(root, ["rev-parse", "--show-prefix"]) ?? "";
  const place = {
    GIT_DIR: git(root, ["rev-parse", "--absolute-git-dir"]) ?? "",
    GIT_WORK_TREE: folder,
    GIT_INDEX_FILE: index,
  };
  const whole = ["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"];
  gitBytes(folder, [...whole, "read-tree", `${commit}:${prefix}`], place);
  gitBytes(folder, [...whole, "checkout-index", "--all", "--force"], place);
}
