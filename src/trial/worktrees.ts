// Asks git what the agent did in each worktree that it made. The files alone cannot tell that from the checkout.
import { isAbsolute, join, posix } from "node:path";
import type { FileChange, Tree } from "../core/tree.js";
import type { Worktree } from "../core/trial.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { BlobStore } from "../store/blobs.js";
import { decodeText } from "../system/files.js";
import { relativePosix } from "../system/paths.js";
import { finish } from "../system/process.js";

/** A worktree's `.git` is a file of one line, which names a folder in the main work tree's `.git`. */
const POINTER = /^gitdir: (.*)\/[^/]+\/worktrees\/[^/]+$/;
const GIT = ["git", "-c", "safe.directory=*", "-c", "core.fsmonitor=false"];
const GIT_SECONDS = 60;

/** Outer ones come first. One that git cannot read is left out, so all its files count as created. */
export async function newWorktrees(
  { before, after }: Record<"before" | "after", Tree>,
  sandbox: Sandbox,
  { blobs, signal }: { blobs: BlobStore; signal: AbortSignal },
): Promise<Worktree[] | undefined> {
  const worktrees: Worktree[] = [];
  for (const [path, entry] of after) {
    if (!path.endsWith("/.git") || before.has(path) || entry.kind !== "file" || entry.omitted) continue;
    const named = POINTER.exec(decodeText(blobs.read(entry.hash)).trim())?.[1];
    if (named === undefined) continue;
    const folder = posix.dirname(path);
    const changes = await changesIn(folder, sandbox, signal);
    if (!changes) continue;
    const main = isAbsolute(named)
      ? relativePosix(sandbox.inside(sandbox.workspace), named)
      : posix.join(folder, named);
    worktrees.push({ folder, main, changes });
  }
  return worktrees.length > 0 ? worktrees.sort((a, b) => a.folder.length - b.folder.length) : undefined;
}

/** Since the commit at which the worktree began. Git runs in the sandbox, since a repository's settings can name programs. */
async function changesIn(folder: string, sandbox: Sandbox, signal: AbortSignal): Promise<FileChange[] | undefined> {
  // A case may have a stub for git.
  sandbox.restorePath();
  const git = async (...args: string[]): Promise<string | undefined> => {
    const child = sandbox.start([...GIT, ...args], {}, { cwd: join(sandbox.workspace, folder) });
    const { code, stdout, truncated } = await finish(child, { timeoutMs: GIT_SECONDS * 1000, signal });
    return code === 0 && !truncated ? stdout : undefined;
  };
  const first = (await git("rev-list", "--walk-reflogs", "HEAD"))?.trim().split("\n").at(-1);
  const tracked = first && (await git("diff", "--name-status", "--no-renames", "-z", first, "--"));
  const others = await git("ls-files", "--others", "--directory", "-z");
  if (!first || tracked === undefined || others === undefined) return undefined;
  const listed = tracked + others.replace(/[^\0]+/g, "A\0$&");
  return [...listed.matchAll(/(.)\0([^\0]+?)\/?\0/g)].map(([, status, path]) => ({
    path: `${folder}/${path}`,
    change: status === "A" ? "created" : status === "D" ? "removed" : "modified",
  }));
}
