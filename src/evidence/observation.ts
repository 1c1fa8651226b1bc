import { dirname, isAbsolute, posix, resolve } from "node:path";
import { messageOf } from "../core/errors.js";
import type { EventOf } from "../core/event.js";
import { filterByGlob } from "../core/glob.js";
import type { Hash } from "../core/hash.js";
import { memo } from "../core/memo.js";
import { mapStrings } from "../core/secrets.js";
import { oneLine, startOfText } from "../core/text.js";
import { type FileChange, type FileEntry, isGitData, type Tree } from "../core/tree.js";
import type { Evidence } from "../core/trial.js";
import type { Mounted } from "../core/world.js";
import type { BlobStore } from "../store/blobs.js";
import { readTranscript, type Step } from "../store/transcript.js";
import { decodeText } from "../system/files.js";
import { foldersAbove, isWithin, relativePosix, toPosix } from "../system/paths.js";
import { ARCHIVE_HEADING, isDocument, readDocumentContent } from "./documents/read.js";
import { isPassedOver } from "./generated.js";
import { Worktrees } from "./worktrees.js";

/** The `words` are the end of the `result` that follows what a tool presented. The `message` is their end since the model was last resumed. */
export type ReplyPart = "result" | "words" | "message" | "all_assistant_text" | "stderr";

/** A file that a check needs is not in the evidence. */
export class NotStored extends Error {}

/** A file is neither text nor a document. */
export class NotText extends NotStored {}

/** Snapshots hold the private folder, less HOME and the temp folder. */
const UNRECORDED = /^(~|\$\{?HOME\}?|\.\.\/(\.\.|\.home|\.tmp))(\/|$)/;

/** What checks can see of a trial. It reads only stored evidence, and never holds a whole transcript. */
export class Observation {
  readonly evidence: Evidence;
  readonly blobs: BlobStore;
  readonly before: Tree;
  readonly after: Tree;
  /** What the agent did to the files. */
  readonly changes: FileChange[];
  readonly worktrees: Worktrees;
  readonly #documents = new Map<Hash, Promise<{ text: string; remarks: string }>>();
  #isOneMessage: boolean | undefined;
  readonly #originals: ReadonlyMap<string, string> | undefined;

  /** With `originals`, masked texts are read as they were before. */
  constructor(evidence: Evidence, blobs: BlobStore, originals?: ReadonlyMap<string, string>) {
    this.#originals = originals;
    this.evidence = evidence;
    this.blobs = blobs;
    this.before = blobs.readTree(evidence.before);
    this.after = evidence.after === evidence.before ? this.before : blobs.readTree(evidence.after);
    this.worktrees = new Worktrees(this);
    this.changes = this.worktrees.ownChanges;
  }

  events(): AsyncGenerator<Step> {
    const events = readTranscript(this.blobs, this.evidence.transcript);
    return this.#originals ? this.#unmaskAll(events) : events;
  }

  async *#unmaskAll(events: AsyncIterable<Step>): AsyncGenerator<Step> {
    for await (const event of events) yield mapStrings(event, (text) => this.#unmask(text));
  }

  #unmask(text: string): string {
    return this.#originals?.get(text) ?? text;
  }

  /** Failed calls and subagents' calls included. */
  async *calls(): AsyncGenerator<Step<EventOf<"tool_call">>> {
    for await (const event of this.events()) if (event.type === "tool_call") yield event;
  }

  /**
   * What the agent said, in pieces; never a tool's output or a subagent's words. The `result` is
   * what it said after its last tool call in each turn.
   */
  async *text(part: ReplyPart = "result"): AsyncGenerator<Step<{ text: string }>> {
    const starts = part === "all_assistant_text" || part === "stderr" ? [] : await this.#startInEachTurn(part);
    let turn = 0;
    let previous: EventOf<"text"> | undefined;
    for await (const event of this.events()) {
      if (event.type === "user") turn++;
      if (event.type === "stderr" && part === "stderr") yield event;
      if (event.type !== "text" || event.parent || part === "stderr") continue;
      if (!event.stdout && event.step < (starts[turn] ?? 0)) continue;
      const isJoined = !previous || (previous.stdout && (event.stdout || previous.text.endsWith("\n")));
      yield { text: isJoined ? event.text : `\n${event.text}`, step: event.step };
      previous = event;
    }
  }

  /** The step at which a part begins. A call that nothing was said after does not count: then the last words came before it. */
  async #startInEachTurn(part: ReplyPart): Promise<number[]> {
    const starts = [0];
    let latest = 0;
    for await (const event of this.events()) {
      if (event.type === "user") starts.push(0);
      if (event.type === "tool_call" && !event.parent) latest = event.step;
      if (event.type === "resumed" && part === "message") latest = event.step;
      if (event.type !== "text" || event.parent) continue;
      starts[starts.length - 1] = latest;
      if (event.presented && part !== "result") latest = event.step + 1;
    }
    return starts;
  }

  /** The start of the reply, and whether that is all of it. */
  reply(maxLength: number): Promise<{ text: string; isWhole: boolean }> {
    return startOfText(this.text(), maxLength);
  }

  /** Whether the `message` is sure to be all of the `result`. */
  async isOneMessage(): Promise<boolean> {
    if (this.#isOneMessage !== undefined) return this.#isOneMessage;
    let hasMore = false;
    for await (const event of this.events()) hasMore ||= event.type === "resumed" || "presented" in event;
    this.#isOneMessage = !hasMore;
    return !hasMore;
  }

  /** Whether the agent said or did anything at all. */
  async hasActed(): Promise<boolean> {
    // A hook that is silent has still decided, and a runner need not use the agent.
    if (this.changes.length > 0 || this.evidence.hook || this.evidence.runner) return true;
    for await (const event of this.events()) {
      if (event.type === "tool_call" || (event.type === "text" && event.text.trim())) return true;
    }
    return false;
  }

  /** A path as the agent or the suite wrote it, in the form that the trees use. */
  relativePath(path: string): string {
    if (isAbsolute(path)) return relativePosix(this.evidence.workspace, path);
    return posix.normalize(toPosix(path)).replace(/\/$/, "");
  }

  /** The files of the finished workspace. */
  files(): string[] {
    return [...this.after.keys()].filter((path) => this.fileAt(path));
  }

  /** The files that the agent made, less git's own. */
  created(): string[] {
    return this.changes.flatMap(({ path, change }) => (change === "created" && !isGitData(path) ? [path] : []));
  }

  /** A check's path or glob, in the form that the trees use. Throws `NotStored` if no snapshot covers it. */
  recordedPath(path: string): string {
    const written = this.relativePath(path);
    // A link to a folder is followed. A link that the path itself names is not, since a check may be about that.
    const real = written.includes("/")
      ? posix.join(this.realPath(posix.dirname(written)), posix.basename(written))
      : written;
    const isInstalled = this.evidence.installed.some((place) => written.startsWith(`${place}/`));
    const relative = isInstalled ? this.realPath(written) : real;
    if (UNRECORDED.test(relative)) throw new NotStored(`${path} is outside the folder whose files are recorded`);
    return relative;
  }

  /** Those of `paths` that a check's glob means. It finds a target's files, git's, installed packages or build output only by naming their folder. */
  matching(glob: string, paths: string[]): string[] {
    const wanted = this.recordedPath(glob);
    const isIn = (folder: string, path: string): boolean => path === folder || path.startsWith(`${folder}/`);
    const unnamed = this.evidence.installed.filter((folder) => !isIn(folder, wanted));
    const untouched = this.evidence.given?.filter(
      (path) => path !== wanted && !this.changes.some((change) => change.path === path),
    );
    const isGiven = (path: string): boolean =>
      this.before.has(path) && (unnamed.some((folder) => isIn(folder, path)) || (untouched?.includes(path) ?? false));
    const found = filterByGlob(wanted, paths).filter(
      (path) => !isPassedOver(path, wanted) && !isGiven(path) && (!isGitData(path) || isGitData(wanted)),
    );
    return this.worktrees.withoutCopies(wanted, found);
  }

  /** Follows links that stay in the private folder. */
  fileAt(path: string, tree = this.after): FileEntry | undefined {
    const entry = tree.get(this.realPath(path, tree));
    return entry?.kind === "file" ? entry : undefined;
  }

  /** A path in the form that the trees use, with the links on it followed. */
  realPath(path: string, tree = this.after): string {
    let current = this.relativePath(path);
    for (let hops = 0; hops < 8 && tree.get(current)?.kind !== "file"; hops++) {
      const place = [current, ...foldersAbove(current)].find((way) => tree.get(way)?.kind === "link");
      const link = place === undefined ? undefined : tree.get(place);
      if (place === undefined || link?.kind !== "link") break;
      current = this.relativePath(
        resolve(this.evidence.workspace, dirname(place), link.to, `.${current.slice(place.length)}`),
      );
    }
    return current;
  }

  /** Whether the trial started with something at a path, mounted or not. */
  wasGiven(path: string): boolean {
    const real = this.realPath(path, this.before);
    const isMounted = (mount: Mounted): boolean =>
      mount.at !== undefined &&
      isWithin(mount.at, real) &&
      !("hidden" in mount && mount.hidden.some((inner) => isWithin(`${mount.at}/${inner}`, real)));
    return this.before.has(real) || (this.evidence.mounts?.some(isMounted) ?? false);
  }

  /** Undefined if there is no such file. Throws `NotStored` if its content is not known. */
  read(path: string, tree = this.after): string | undefined {
    const entry = this.fileAt(path, tree);
    return entry && this.#unmask(decodeText(this.#bytesOf(path, entry)));
  }

  #bytesOf(path: string, entry: FileEntry): Uint8Array {
    if (entry.omitted) throw new NotStored(`${path} was too large to keep as evidence`);
    return this.blobs.read(entry.hash);
  }

  /** A text file with plain line ends, or what a document says. Throws `NotStored` for any other file. */
  async contentOf(path: string, tree = this.after, { withRemarks = false } = {}): Promise<string> {
    const entry = this.fileAt(path, tree);
    if (!entry) return "";
    const bytes = this.#bytesOf(path, entry);
    if (isDocument(bytes)) {
      const { text, remarks } = await memo(this.#documents, entry.hash, () =>
        readDocumentContent(bytes).then(({ text, remarks = "" }) => ({ text, remarks })),
      ).catch((error: unknown) => {
        throw new NotStored(`${path} could not be read: ${oneLine(messageOf(error))}`);
      });
      return withRemarks ? text + remarks : text;
    }
    const text = this.#unmask(decodeText(bytes));
    if (text.includes("\0")) throw new NotText(`${path} is not text, nor a document that can be read`);
    return text.replaceAll("\r\n", "\n");
  }

  /** The contents that a check searches. Pictures and archives are passed over, unless there is nothing else. */
  async *contentsOf(paths: string[]): AsyncGenerator<{ path: string; content: string }> {
    const passedOver: NotText[] = [];
    for (const path of paths) {
      try {
        const content = await this.contentOf(path);
        if (content.startsWith(ARCHIVE_HEADING))
          throw new NotText(`${path} is an archive, whose files are not searched`);
        yield { path, content };
      } catch (error) {
        if (!(error instanceof NotText)) throw error;
        if (passedOver.push(error) === paths.length) throw error;
      }
    }
  }
}
