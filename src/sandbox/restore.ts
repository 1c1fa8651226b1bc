import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { modeOf, type Tree } from "../core/tree.js";
import { type BlobStore, SMALL_FILE_BYTES } from "../store/blobs.js";
import { isInside } from "../system/paths.js";
import type { Folders } from "./confinement.js";

/**
 * Writes a tree into a private folder, at `base`. Set-up has run there, so any link or file in the
 * way is replaced and never followed: nothing can be made to land outside.
 */
export function restoreTree(blobs: BlobStore, tree: Tree, folders: Folders, base = folders.workspace): void {
  const ready = new Set([folders.root]);

  for (const [path, entry] of tree) {
    const file = join(base, path);
    if (!isInside(folders.root, dirname(file))) throw new Error(`${path} leaves the private folder`);
    makeFolder(entry.kind === "dir" ? file : dirname(file), ready);
    if (entry.kind === "dir" || (entry.kind === "file" && entry.omitted)) continue;
    if (ready.has(file)) throw new Error(`${path} is both a file and a folder`);
    if (fs.lstatSync(file, { throwIfNoEntry: false })) fs.rmSync(file, { recursive: true });
    if (entry.kind === "link") {
      // Windows lets anyone link to a folder in this way. Elsewhere the word means nothing.
      fs.symlinkSync(entry.to, file, "junction");
      continue;
    }
    const mode = modeOf(entry);
    if (entry.size <= SMALL_FILE_BYTES) {
      fs.writeFileSync(file, blobs.read(entry.hash), { mode, flag: "wx" });
      // The umask has had its say, which is right only for the usual modes.
      if (entry.mode !== undefined) fs.chmodSync(file, mode);
      continue;
    }
    fs.copyFileSync(blobs.pathOf(entry.hash), file, fs.constants.COPYFILE_FICLONE);
    fs.chmodSync(file, mode);
  }
}

/** Makes the folders above a file of the private folder and removes what has its name, in the same safe way. */
export function clearWay(folders: Folders, file: string): string {
  ensureFolder(folders, dirname(file));
  const existing = fs.lstatSync(file, { throwIfNoEntry: false });
  if (existing?.isDirectory()) fs.rmSync(file, { recursive: true });
  else if (existing) fs.unlinkSync(file);
  return file;
}

/** Makes a folder of the private one, in the same safe way. */
export function ensureFolder({ root }: Folders, folder: string): string {
  if (!isInside(root, folder)) throw new Error(`${folder} leaves the private folder`);
  makeFolder(folder, new Set([root]));
  return folder;
}

function makeFolder(folder: string, ready: Set<string>): void {
  if (ready.has(folder)) return;
  makeFolder(dirname(folder), ready);
  const existing = fs.lstatSync(folder, { throwIfNoEntry: false });
  if (existing && !existing.isDirectory()) fs.unlinkSync(folder);
  if (!existing?.isDirectory()) fs.mkdirSync(folder);
  ready.add(folder);
}
