import { listOf } from "../../checks/grades.js";
import { KiB, MiB } from "../../core/limits.js";
import { formatBytes, plural, shorten } from "../../core/text.js";
import type { Tree } from "../../core/tree.js";
import { isLoading } from "../../evidence/loading.js";
import type { Observation } from "../../evidence/observation.js";
import { NotStored, NotText } from "../../evidence/observation.js";
import { isImage } from "../../evidence/pictures/gallery.js";
import { byRelevance, namedFiles, type ShownFile, sortChanges } from "./shown-files.js";
import { describeStep } from "./steps.js";

/** Room for evidence, in characters. */
export interface Budget {
  step: number;
  words: number;
  steps: number;
  file: number;
  files: number;
}

/** Together they fit the context of any model that is fit to judge. */
export const OVERVIEW: Budget = { step: 6 * KiB, words: 48 * KiB, steps: 160 * KiB, file: 32 * KiB, files: 128 * KiB };
/** The most that any judge is given. */
export const WHOLE: Budget = { step: 8 * MiB, words: 8 * MiB, steps: 8 * MiB, file: 8 * MiB, files: 8 * MiB };

/** Writes evidence within a budget. Every cut is marked in the text. */
export class EvidenceWriter {
  /** Whether anything was left out for length. */
  isCut = false;
  readonly #seen: Observation;
  readonly #budget: Budget;

  constructor(seen: Observation, budget: Budget) {
    this.#seen = seen;
    this.#budget = budget;
  }

  /** Each step, then the files that changed. The loading of `hiddenSkill` is left out, so that the judge cannot tell the arms apart. */
  async trial(hiddenSkill: string | undefined, criteria = ""): Promise<string> {
    const seen = this.#seen;
    const { words, step } = this.#budget;
    const steps = new BothEnds(this.#budget.steps);
    const hiddenCalls = new Set<string>();
    let isInOutput = false;
    for await (const event of seen.events()) {
      if (event.type === "tool_call" && hiddenSkill && isLoading(event, hiddenSkill)) hiddenCalls.add(event.id);
      if ("id" in event && hiddenCalls.has(event.id)) continue;
      const isOutput = event.type === "text" && event.stdout === true;
      const text = describeStep(event, (part) => this.#fit(part, event.type === "text" ? words : step));
      if (isOutput && isInOutput) steps.add(indent(this.#fit(event.text, words)));
      else if (text) steps.add(`\n[#${event.step}] ${indent(text)}`);
      isInOutput = isOutput;
    }
    this.isCut ||= steps.isCut;
    const files = await this.changes(criteria + (await seen.reply(48 * KiB)).text);
    const named = criteria && (await this.files(namedFiles(seen, criteria)));
    const others = named && `\n\nOTHER FILES THAT THE CRITERIA NAME\n${named}`;
    return `STEPS${steps.toString()}\n\nFILES THAT THE AGENT CHANGED\n${files || "None."}${others}`;
  }

  /** The files that changed. Git's own and installed packages are only counted, unless `mentions` names them. So is build output, where not all can be shown. */
  async changes(mentions: string): Promise<string> {
    const { shown, counts } = sortChanges(this.#seen, mentions, this.#budget === WHOLE || this.#fitsAll());
    const counted = [...counts].map(
      ([folder, count]) => `(${plural(count, "file")} changed in ${JSON.stringify(folder)}, not shown.)`,
    );
    return [await this.files(shown, mentions), ...counted].filter(Boolean).join("\n");
  }

  async files(files: ShownFile[], mentions = ""): Promise<string> {
    const { after, before } = this.#seen;
    const ordered = byRelevance(files, mentions, this.#seen);
    const parts: string[] = [];
    let room = this.#budget.files;
    for (const { path, note } of ordered) {
      if (room < KiB) break;
      const name = JSON.stringify(path);
      const now = note === "removed" ? "" : await this.#content(path, after, Math.min(this.#budget.file, room));
      const was =
        note === "modified" && before.has(path)
          ? `\n--- ${name} (as it was before)${await this.#content(path, before, this.#budget.step)}`
          : "";
      const part = `--- ${name} (${note})${now}${was}`;
      room -= part.length;
      parts.push(part);
    }
    const rest = ordered.slice(parts.length).map(({ path }) => path);
    if (rest.length === 0) return parts.join("\n");
    this.isCut = true;
    return [...parts, `[… left out for length: ${listOf(rest, 50)} …]`].join("\n");
  }

  #fitsAll(): boolean {
    const { shown } = sortChanges(this.#seen, "");
    return shown.reduce((sum, { path }) => sum + (this.#seen.fileAt(path)?.size ?? 0), 0) <= this.#budget.files;
  }

  async #content(path: string, tree: Tree, max: number): Promise<string> {
    const entry = this.#seen.fileAt(path, tree);
    if (!entry) return indent("\n[a link]");
    try {
      return indent(`\n${this.#fit(await this.#seen.contentOf(path, tree, { withRemarks: true }), max)}`);
    } catch (error) {
      if (!(error instanceof NotStored)) throw error;
      if (error instanceof NotText && isImage(path)) return indent(`\n[an image of ${formatBytes(entry.size)}]`);
      return indent(`\n[${formatBytes(entry.size)}, not shown: ${error.message}]`);
    }
  }

  #fit(text: string, max: number): string {
    this.isCut ||= text.length > max;
    return shorten(text, max);
  }
}

/** Only our own labels start a line, so the agent's words cannot pose as a step or a file. */
function indent(text: string): string {
  return text.replace(/\r\n?|\n/g, "\n    ");
}

/** Keeps the start and the end of a sequence of texts that may be of any length. */
class BothEnds {
  readonly #half: number;
  #head = "";
  #tail = "";
  #dropped = 0;

  constructor(budget: number) {
    this.#half = budget / 2;
  }

  add(text: string): void {
    if (this.#head.length < this.#half) this.#head += text;
    else this.#tail += text;
    if (this.#tail.length <= 2 * this.#half) return;
    this.#dropped += this.#tail.length - this.#half;
    this.#tail = this.#tail.slice(-this.#half);
  }

  get isCut(): boolean {
    return this.#dropped > 0;
  }

  toString(): string {
    return this.#head + (this.#dropped > 0 ? `\n[… ${this.#dropped} characters left out …]\n    ` : "") + this.#tail;
  }
}
