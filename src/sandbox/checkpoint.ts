import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "../core/errors.js";
import { MiB } from "../core/limits.js";
import { removeFolder } from "../system/files.js";
import { type Folders, guardFolder } from "./confinement.js";
import { watchedPrefix } from "./watchdog.js";

const MAX_COPIED_BYTES = 1024 * MiB;

/** By absolute path, a folder before its content. A path has one character for each byte, since a name need not be UTF-8. */
type Listing = Map<string, fs.Stats>;

const bytesOf = (path: string): Buffer => Buffer.from(path, "latin1");
const keyOf = (path: string): string => Buffer.from(path).toString("latin1");

/**
 * The state of a private folder, less HOME, the temp folder and our scripts, to go back to. Only what has changed
 * is put back, so every other file stays the very one that it was. Nothing may be running in the folder.
 */
export class Checkpoint {
  readonly #folders: Folders;
  readonly #store: string;
  readonly #original: Listing;
  /** Where each file's content, or each link's target, is kept. */
  readonly #copies = new Map<string, string | Buffer>();
  /** As of the last rollback. */
  #current: Listing;

  /** `stored` has a copy of some files already, by their absolute paths. Those are not opened. */
  constructor(folders: Folders, stored: Map<string, string>) {
    this.#folders = folders;
    this.#store = fs.mkdtempSync(watchedPrefix(dirname(folders.root)));
    this.#original = this.#list();
    this.#current = this.#original;
    let room = MAX_COPIED_BYTES;
    for (const [file, copy] of stored) this.#copies.set(keyOf(file), copy);
    for (const [path, stats] of this.#original) {
      if (stats.isSymbolicLink()) this.#copies.set(path, fs.readlinkSync(bytesOf(path), "buffer"));
      if (!stats.isFile() || stats.size > room || this.#copies.has(path)) continue;
      const copy = join(this.#store, String(this.#copies.size));
      if (!isPermitted(() => fs.copyFileSync(bytesOf(path), copy, fs.constants.COPYFILE_FICLONE))) continue;
      this.#copies.set(path, copy);
      room -= stats.size;
    }
  }

  /** Returns the paths that could not be put back. */
  rollBack(): string[] {
    const now = this.#list();
    const lost: string[] = [];
    const touched = new Set<string>();
    const attempt = (path: string, change: () => void): void => {
      touched.add(path).add(dirname(path));
      if (!isPermitted(change)) lost.push(path);
    };
    for (const [path, stats] of [...now].reverse()) {
      if (isSame(this.#current.get(path), stats)) continue;
      attempt(path, () => fs.rmSync(bytesOf(path), { recursive: true, force: true }));
    }
    // A link that could not be removed would be followed by what is written next.
    for (const [path, stats] of lost.length > 0 ? [] : this.#original) {
      if (isSame(this.#current.get(path), now.get(path))) continue;
      if (stats.isDirectory() || this.#copies.has(path)) attempt(path, () => this.#putBack(path, stats));
      else lost.push(path);
    }
    for (const [path, stats] of lost.length > 0 ? [] : [...this.#original].reverse()) {
      if (!touched.has(path) && stats.mode === now.get(path)?.mode) continue;
      fs.lutimesSync(bytesOf(path), stats.atimeMs / 1000, stats.mtimeMs / 1000);
      if (!stats.isSymbolicLink()) fs.chmodSync(bytesOf(path), stats.mode);
    }
    this.#current = this.#list();
    return lost.map((path) => bytesOf(path).toString());
  }

  dispose(): Promise<void> {
    return removeFolder(this.#store);
  }

  #putBack(path: string, stats: fs.Stats): void {
    const copy = this.#copies.get(path);
    if (copy === undefined) fs.mkdirSync(bytesOf(path));
    else if (stats.isSymbolicLink()) fs.symlinkSync(copy, bytesOf(path), "junction");
    else fs.copyFileSync(copy, bytesOf(path), fs.constants.COPYFILE_FICLONE);
  }

  #list(): Listing {
    const { root, home, tmp } = this.#folders;
    const leftOut = [home, tmp, guardFolder({ home })].map((folder) => keyOf(folder));
    const listing: Listing = new Map();
    const visit = (folder: string): void => {
      for (const name of fs.readdirSync(bytesOf(folder), "latin1")) {
        const path = join(folder, name);
        if (leftOut.includes(path)) continue;
        const stats = fs.lstatSync(bytesOf(path));
        listing.set(path, stats);
        if (stats.isDirectory()) isPermitted(() => visit(path));
      }
    };
    isPermitted(() => visit(keyOf(root)));
    return listing;
  }
}

function isSame(was: fs.Stats | undefined, now: fs.Stats | undefined): boolean {
  if (!was || !now) return false;
  if (was.isDirectory()) return now.isDirectory();
  return (["ino", "mode", "size", "mtimeMs", "ctimeMs"] as const).every((key) => was[key] === now[key]);
}

/** An agent or a command may have locked its files, or nested them deeper than a path can name. */
function isPermitted(work: () => void): boolean {
  try {
    work();
    return true;
  } catch (error) {
    if (["EACCES", "EPERM", "EBUSY", "ENAMETOOLONG"].includes(codeOf(error) ?? "")) return false;
    throw error;
  }
}
