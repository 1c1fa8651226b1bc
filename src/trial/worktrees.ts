// Asks git what the agent did in each worktree that it made. The files alone cannot tell that from the checkout.
import { join, posix } from "node:path";
import { MiB } from "../core/limits.js";
import { isGitData, type Tree } from "../core/tree.js";
import type { Evidence, WorktreeWork } from "../core/trial.js";
import { findWorktrees } from "../evidence/worktrees.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { BlobStore } from "../store/blobs.js";
import { decodeText } from "../system/files.js";
import { finish } from "../system/process.js";

const GIT = ["git", "-c", "safe.directory=*", "-c", "core.fsmonitor=false"];
const GIT_LIMITS = { timeoutMs: 60_000, maxOutput: 16 * MiB };
const REFS = /(?<!\/logs)\/(refs\/.+|packed-refs|HEAD)$/;
const MAIN_HEAD = "main-worktree/HEAD";
/** How a reflog tells of a commit that was made here, and not fetched. */
const MADE_HERE = ["^commit", "^cherry-pick", "^revert", "(pick)"].map((start) => `--grep-reflog=${start}`);

/** Gives the lines or the NUL-ended fields that git prints. */
type Git = (args: string[], input?: string[]) => Promise<string[]>;

class GitFailed extends Error {}

/** A worktree that git cannot read is left out. Git runs in the sandbox, since a repository's settings can name programs. */
export async function workInWorktrees(
  { before, after }: Record<"before" | "after", Tree>,
  sandbox: Sandbox,
  { blobs, signal }: { blobs: BlobStore; signal: AbortSignal },
): Promise<Evidence["worktrees"]> {
  const worktrees = findWorktrees(before, after, blobs, sandbox.inside(sandbox.workspace));
  if (worktrees.length === 0) return undefined;
  const earlier = commitsIn(before, blobs);
  // A case may have a stub for git.
  sandbox.restorePath();
  const told: [string, WorktreeWork][] = [];
  for (const { folder, main } of worktrees) {
    const git: Git = async (args, input) => {
      const child = sandbox.start([...GIT, ...args], {}, { cwd: join(sandbox.workspace, folder) });
      const { code, stdout, truncated } = await finish(child, { ...GIT_LIMITS, input: input?.join("\n"), signal });
      if (code !== 0 || truncated) throw new GitFailed();
      return stdout.split(args.includes("-z") ? "\0" : "\n").slice(0, -1);
    };
    try {
      const work = await workIn(git, earlier, after.has(posix.join(main, ".git/index")));
      told.push([folder, Object.fromEntries(work.map(([path, how]) => [`${folder}/${path}`, how]))]);
    } catch (error) {
      if (!(error instanceof GitFailed)) throw error;
    }
  }
  return Object.fromEntries(told);
}

/** What the branches and tags of each repository point to. */
function commitsIn(tree: Tree, blobs: BlobStore): string[] {
  return [...tree].flatMap(([path, entry]) => {
    const isRef = isGitData(path) && REFS.test(path) && entry.kind === "file" && !entry.omitted;
    return (isRef && decodeText(blobs.read(entry.hash)).match(/^[0-9a-f]{40,}/gm)) || [];
  });
}

/** `hasMain`: the main work tree is in the snapshot, so it shows the work that it has been given. */
async function workIn(git: Git, earlier: string[], hasMain: boolean): Promise<[string, WorktreeWork[string]][]> {
  const base = await baseOf(git, hasMain ? [...earlier, MAIN_HEAD] : earlier);
  // Two branches may have no commit in common.
  const sharedWith = (commit: string): Promise<string[]> => git(["merge-base", commit, MAIN_HEAD]).catch(() => []);
  const [[was], [now]] = hasMain ? [await sharedWith(base), await sharedWith("HEAD")] : [[], []];
  const unmerged = now !== undefined && now !== was ? await changesSince(git, now) : undefined;
  const untracked = await git(["ls-files", "--others", "--directory", "-z"]);
  return [
    ...untracked.map((path): [string, "untracked"] => [path.replace(/\/$/, ""), "untracked"]),
    ...[...(await changesSince(git, base))].map(([path, status]): [string, WorktreeWork[string]] => [
      path,
      unmerged && !unmerged.has(path) ? "merged" : status === "A" ? "added" : "changed",
    ]),
  ];
}

/** The commit at which a worktree began, or the one before those that the agent had made by then and that `others` do not reach. */
async function baseOf(git: Git, others: string[]): Promise<string> {
  const first = (await git(["rev-list", "--walk-reflogs", "HEAD"])).at(-1);
  if (first === undefined) throw new GitFailed();
  const excluded = others.map((commit) => `^${commit}`);
  const commits = await git(["rev-list", "--first-parent", "--ignore-missing", "--stdin", first], excluded);
  if (commits.length === 0) return first;
  const made = new Set(await git(["rev-list", "--walk-reflogs", "--all", "--basic-regexp", ...MADE_HERE]));
  return commits.find((commit) => !made.has(commit)) ?? `${commits.at(-1)}^`;
}

/** Git's letter for each tracked file that differs from a commit. */
async function changesSince(git: Git, commit: string): Promise<Map<string, string>> {
  const fields = await git(["diff", "--name-status", "--no-renames", "-z", commit, "--"]);
  return new Map(fields.flatMap((path, index) => (index % 2 === 1 ? [[path, fields[index - 1] ?? ""]] : [])));
}
