import { distance } from "fastest-levenshtein";

/** Collapses whitespace and cuts to `max` characters, marking the cut. */
export function oneLine(text: string, max = 200): string {
  const head = text.trimStart().slice(0, max * 8);
  const flat = head.replace(/\s+/g, " ").trimEnd();
  const isWhole = flat.length <= max && text.length <= max * 8;
  return isWhole ? flat : `${flat.slice(0, max - 1)}…`;
}

export function quote(text: string, max = 80): string {
  return `"${oneLine(text, max)}"`;
}

/** The end of a text. A word that the cut runs through is dropped, since half a secret could no longer be masked. */
export function endOf(text: string, max: number): string {
  return text.length <= max ? text : text.slice(-max).replace(/^[\w+/=.-]+/, "");
}

/** Keeps both ends of a long text and says how much is missing. */
export function shorten(text: string, max: number): string {
  if (text.length <= max) return text;
  const half = Math.floor(max / 2);
  const gap = `\n[… ${text.length - 2 * half} characters left out …]\n`;
  return detach(text.slice(0, half) + gap + text.slice(-half));
}

/** A copy that does not keep alive the large string it was sliced from. */
export function detach(text: string): string {
  return Buffer.from(text).toString();
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** Safe as one segment of a file name on every platform. */
export function slug(text: string, max = 60): string {
  const safe = text.replace(/[^\p{L}\p{N}_.-]+/gu, "-").replace(/^[.-]+|[.-]+$/g, "");
  return [...safe].slice(0, max).join("") || "unnamed";
}

export function formatBytes(bytes: number): string {
  const units = ["B", "KiB", "MiB", "GiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/** The closest candidate, if it is close enough to be a slip of the hand. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(1, Math.floor(word.length / 3)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= bestDistance) continue;
    const edits = editDistance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < bestDistance) [best, bestDistance] = [candidate, edits];
  }
  return best;
}

/** Whether a word is close enough to be a mistyping, and not another word. */
export function isSlipFor(word: string, meant: string): boolean {
  const bare = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, "");
  return editDistance(bare(word), bare(meant)) <= (meant.length < 8 ? 1 : 2);
}

/** Two letters that have changed places are one slip. */
function editDistance(a: string, b: string): number {
  const edits = distance(a, b);
  const letters = (word: string): string => word.split("").sort().join("");
  return edits === 2 && letters(a) === letters(b) ? 1 : edits;
}

/** The start of a text that comes in pieces, and whether that is all of it. */
export async function startOfText(
  pieces: AsyncIterable<{ text: string }>,
  maxLength: number,
): Promise<{ text: string; isWhole: boolean }> {
  let text = "";
  for await (const piece of pieces) {
    text += piece.text;
    if (text.length > maxLength) return { text: text.slice(0, maxLength), isWhole: false };
  }
  return { text: text.trimEnd(), isWhole: true };
}
