import { posix } from "node:path";
import { isGitData } from "../../core/tree.js";
import { buildFolderOf, dependencyFolderOf } from "../../evidence/generated.js";
import type { Observation } from "../../evidence/observation.js";
import { isWithin } from "../../system/paths.js";

export interface ShownFile {
  path: string;
  /** What became of it. */
  note: string;
}

const LOCK_FILE = /(-lock\.(json|yaml)|\.lock)$/;

/** The changed files that the judge is shown, and by folder, the number of those that it is not. */
export function sortChanges(
  seen: Observation,
  mentions: string,
  showsBuilds = true,
): { shown: ShownFile[]; counts: Map<string, number> } {
  const shown: ShownFile[] = [];
  const counts = new Map<string, number>();
  for (const { path, change } of seen.changes) {
    const folder = isGitData(path)
      ? "git's own folder"
      : (dependencyFolderOf(path) ?? (showsBuilds ? undefined : buildFolderOf(path)));
    if (folder === undefined || (!isGitData(path) && mentions.includes(path))) shown.push({ path, note: change });
    else counts.set(folder, (counts.get(folder) ?? 0) + 1);
  }
  return { shown, counts };
}

/** The files that `mentions` names and the agent left as they were. Those of a skill would show which arm it is. */
export function namedFiles(seen: Observation, mentions: string): ShownFile[] {
  const changed = new Set(seen.changes.map(({ path }) => path));
  const words = new Set(mentions.match(/[\p{L}\p{N}_@./-]*[\p{L}\p{N}_]/gu));
  const isInstalled = (path: string): boolean => seen.evidence.installed.some((folder) => isWithin(folder, path));
  return [...seen.after.keys()]
    .filter((path) => (words.has(path) || words.has(`./${path}`)) && !changed.has(path))
    .filter((path) => seen.fileAt(path) && !isInstalled(path) && !seen.evidence.given?.includes(path))
    .map((path) => ({ path, note: "unchanged" }));
}

/** Those that `mentions` names come first, and build output last. Among equals, small ones first, so that few are left out. */
export function byRelevance(files: ShownFile[], mentions: string, seen: Observation): ShownFile[] {
  const rankOf = (path: string): number =>
    mentions.includes(posix.basename(path)) ? 0 : buildFolderOf(path) || LOCK_FILE.test(path) ? 2 : 1;
  return files
    .map((file) => ({ ...file, rank: rankOf(file.path), size: seen.fileAt(file.path)?.size ?? 0 }))
    .sort((a, b) => a.rank - b.rank || a.size - b.size);
}
