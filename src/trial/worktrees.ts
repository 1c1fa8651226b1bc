// Asks git what the agent did in each worktree that it made. The files alone cannot tell that from the checkout.
import { join } from "node:path";
import { MiB } from "../core/limits.js";
import { isGitData, type Tree } from "../core/tree.js";
import type { Evidence, WorktreeWork } from "../core/trial.js";
import { findWorktrees } from "../evidence/worktrees.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { BlobStore } from "../store/blobs.js";
import { decodeText } from "../system/files.js";
import { finish } from "../system/process.js";

const GIT = ["git", "-c", "safe.directory=*", "-c", "core.fsmonitor=false"];
const NAMES = ["--name-status", "--no-renames", "-z"];
const GIT_LIMITS = { timeoutMs: 60_000, maxOutput: 16 * MiB };
const REFS = /(?<!\/logs)\/(refs\/.+|packed-refs|HEAD)$/;
/** A container's clock may be behind this machine's. */
const CLOCK_SLACK_MS = 60_000;

/** A worktree that git cannot read is left out. Git runs in the sandbox, since a repository's settings can name programs. */
export async function workInWorktrees(
  { before, after, durationMs }: { before: Tree; after: Tree; durationMs: number },
  sandbox: Sandbox,
  { blobs, signal }: { blobs: BlobStore; signal: AbortSignal },
): Promise<Evidence["worktrees"]> {
  const worktrees = findWorktrees(before, after, blobs, sandbox.inside(sandbox.workspace));
  if (worktrees.length === 0) return undefined;
  // The agent's own commits are those that were not there before, and that are too new to have been fetched.
  const input = commitsIn(before, blobs).map((commit) => `^${commit}\n`);
  const since = new Date(Date.now() - durationMs - CLOCK_SLACK_MS).toISOString();
  const own = ["--first-parent", "-m", "--root", `--since=${since}`, "--ignore-missing", "--stdin", "HEAD"];
  // A case may have a stub for git.
  sandbox.restorePath();
  const told: [string, WorktreeWork][] = [];
  for (const { folder } of worktrees) {
    const git = async (args: string[], input?: string): Promise<string | undefined> => {
      const child = sandbox.start([...GIT, ...args], {}, { cwd: join(sandbox.workspace, folder) });
      const { code, stdout, truncated } = await finish(child, { ...GIT_LIMITS, input, signal });
      return code === 0 && !truncated ? stdout : undefined;
    };
    const lists = [
      (await git(["ls-files", "--others", "--directory", "-z"]))?.replace(/[^\0]+/g, "?\0$&"),
      await git(["diff", ...NAMES, "HEAD", "--"]),
      await git(["log", "--format=", ...NAMES, ...own, "--"], input.join("")),
    ];
    if (!lists.includes(undefined)) told.push([folder, parseWork(lists.join(""), folder)]);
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

/** The list goes from the newest change to the oldest, which is the one that tells whether the file was there. */
function parseWork(listed: string, folder: string): WorktreeWork {
  return Object.fromEntries(
    [...listed.matchAll(/([A-Z?])\0([^\0]+?)\/?\0/g)].map(([, status, path]) => [
      `${folder}/${path}`,
      status === "?" ? "untracked" : status === "A" ? "added" : "changed",
    ]),
  );
}
