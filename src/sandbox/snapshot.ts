import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { join } from "node:path";
import { codeOf } from "../core/errors.js";
import { hashOf } from "../core/hash.js";
import { KiB, LIMITS } from "../core/limits.js";
import type { Masker } from "../core/secrets.js";
import { type FileEntry, modeOf, type Tree } from "../core/tree.js";
import type { BlobStore } from "../store/blobs.js";
import { entriesOf } from "../system/files.js";
import { type Folders, guardFolder } from "./confinement.js";

const MAX_TIMES = 2000;

/** Records the files of a private folder, by path from the workspace. HOME, the temp folder and the bar to ancestors are left out. */
export class Snapshots {
  readonly #blobs: BlobStore;
  readonly #folders: Folders;
  readonly #masker: Masker;
  /** Files that need no second read while their stamp stays the same. */
  readonly #settled = new Map<string, { stamp: string; entry: FileEntry }>();
  /** The files that the trial was given. They are stored already, so the cap does not count them. */
  readonly #inputs: Tree;
  /** When each file was last written, as of the last two snapshots. */
  #times = { before: new Map<string, number>(), after: new Map<string, number>() };
  #budget: number = LIMITS.evidenceBytesPerTrial;

  constructor(blobs: BlobStore, folders: Folders, inputs: Tree, masker: Masker) {
    this.#masker = masker;
    this.#blobs = blobs;
    this.#folders = folders;
    this.#inputs = inputs;
  }

  /** Nothing may be running in the folder. */
  async take(): Promise<Tree> {
    const { root, workspace, home, tmp } = this.#folders;
    const ours = [home, tmp, guardFolder({ home }), join(root, ".git")];
    const tree: Tree = new Map();
    this.#times = { before: this.#times.after, after: new Map() };
    const visit = (
      folder: string,
      prefix: string,
      stats = fs.lstatSync(folder, { throwIfNoEntry: false }),
    ): Promise<void> => withAccess(folder, stats, 0o500, () => list(folder, prefix));
    const list = async (folder: string, prefix: string): Promise<void> => {
      for (const child of entriesOf(folder)) {
        const [file, path] = [join(folder, child.name), prefix + child.name];
        if (ours.includes(file)) continue;
        // A folder that cannot be opened by its name is recorded as unknown, and not as empty.
        if (child.isFile() || (child.name.includes("\ufffd") && !fs.existsSync(file)))
          tree.set(path, await this.#record(file, path));
        else if (child.isSymbolicLink()) tree.set(path, { kind: "link", to: fs.readlinkSync(file) });
        else if (child.isDirectory() && file === workspace) await visit(file, "");
        else if (child.isDirectory()) {
          const stats = fs.lstatSync(file);
          const mode = stats.mode & 0o7777;
          tree.set(path, mode === 0o755 ? { kind: "dir" } : { kind: "dir", mode });
          await visit(file, `${path}/`, stats);
        }
      }
    };
    await visit(root, "../");
    return tree;
  }

  /** Of the files that were written or touched between the last two snapshots. Undefined if there are too many to keep. */
  timesOfChanges(): Record<string, number> | undefined {
    const { before, after } = this.#times;
    const changed = [...after].filter(([path, time]) => before.get(path) !== time);
    return changed.length > MAX_TIMES ? undefined : Object.fromEntries(changed);
  }

  /** Spares a file the next read, which would look like the agent's. Its time of writing must be in the past. */
  trust(file: string, path: string, entry: FileEntry): void {
    const stats = fs.lstatSync(file);
    this.#settled.set(path, { stamp: stampOf(stats), entry });
    this.#times.after.set(path, stats.mtimeMs);
  }

  async #record(file: string, path: string): Promise<FileEntry> {
    // A name that is not valid UTF-8 cannot be opened by the name that we were given.
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    if (!stats) return { kind: "file", hash: hashOf(path), size: 0, omitted: true };
    this.#times.after.set(path, stats.mtimeMs);
    const stamp = stampOf(stats);
    const known = this.#settled.get(path);
    if (known?.stamp === stamp) return known.entry;

    // A file changed twice within one tick of the clock keeps its stamp, so a fresh one is not trusted.
    const tickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 20;
    const isSettled = stats.ctimeMs < Date.now() - tickMs;
    const entry = await withAccess(file, stats, 0o400, () => this.#store(file, path, stats));
    if (stats.mode & 0o100) entry.executable = true;
    if ((stats.mode & 0o777) !== modeOf(entry)) entry.mode = stats.mode & 0o777;
    if (isSettled) this.#settled.set(path, { stamp, entry });
    return entry;
  }

  async #store(file: string, path: string, { size, mtimeMs }: fs.Stats): Promise<FileEntry> {
    const input = this.#inputs.get(path);
    const isLikeInput = input?.kind === "file" && input.size === size;
    // Too large to read, a file is known only by its size and time.
    const omitted: FileEntry = { kind: "file", hash: hashOf([path, size, mtimeMs]), size, omitted: true };
    // A worktree is known by its `.git`.
    const room = path.endsWith("/.git") ? Math.max(this.#budget, KiB) : this.#budget;
    if (!isLikeInput && size > Math.min(LIMITS.evidenceFileBytes, room)) return omitted;
    if (!isLikeInput) this.#budget = Math.max(0, this.#budget - size);
    try {
      const masked =
        this.#masker.hasValues && size <= LIMITS.evidenceFileBytes ? maskedContent(file, this.#masker) : undefined;
      if (masked) return { kind: "file", hash: this.#blobs.put(masked), size: masked.length, masked: true };
      return { kind: "file", hash: await this.#blobs.putFile(file, size), size };
    } catch (error) {
      if (codeOf(error) === "EACCES") return omitted;
      throw error;
    }
  }
}

function stampOf({ ino, size, mode, mtimeMs, ctimeMs }: fs.Stats): string {
  return `${ino} ${size} ${mode} ${mtimeMs} ${ctimeMs}`;
}

/** An agent may lock its own files. What is in them is evidence still, so `bits` are lent while they are read. */
async function withAccess<T>(
  path: string,
  stats: fs.Stats | undefined,
  bits: number,
  read: () => Promise<T>,
): Promise<T> {
  if (!stats || (stats.mode & bits) === bits || stats.uid !== process.getuid?.()) return read();
  fs.chmodSync(path, stats.mode | bits);
  try {
    return await read();
  } finally {
    fs.chmodSync(path, stats.mode);
  }
}

/** Undefined when the file holds no secret, or is not text. Every other byte stays as it is, whatever the encoding. */
function maskedContent(file: string, masker: Masker): Buffer | undefined {
  const bytes = fs.readFileSync(file);
  const maskAs = (content: Buffer, encoding: BufferEncoding): Buffer | undefined => {
    // Most binary files show it at once, and need not be decoded.
    if (content.toString(encoding, 0, KiB).includes("\0")) return undefined;
    const text = content.toString(encoding);
    const masked = text.includes("\0") ? text : masker.values(text);
    return masked === text ? undefined : Buffer.from(masked, encoding);
  };
  if (!bytes.includes(0)) return maskAs(bytes, isUtf8(bytes) ? "utf8" : "latin1");
  if (bytes.length % 2 === 1) return undefined;
  // Big-endian text, read as little-endian, shows no secret.
  return maskAs(bytes, "utf16le") ?? maskAs(bytes.swap16(), "utf16le")?.swap16();
}
