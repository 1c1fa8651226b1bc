// A provider, or a gateway's page for debugging, may repeat what it was sent. The relay takes the keys out of that.
import { encodingsOf } from "../core/encodings.js";
import { isOrdinaryText, isRealKey, secretsWithin } from "../core/secret-parts.js";

/** A value that the relay has sent in place of a placeholder. */
export interface SentKey {
  /** Of its variable. */
  name: string;
  /** Set where it is the value of one of the user's own headers. */
  header?: string;
  placeholder: string;
}

/** The keys that a relay has sent. An answer may repeat those of an earlier request, so none is forgotten. */
export class Echoes {
  /** By each form in which they may come back. */
  readonly #all = new Map<string, SentKey>();
  /** Those that no answer holds by chance. */
  readonly #secrets = new Map<string, SentKey>();

  add(value: string, key: SentKey): void {
    if (!isRealKey(value) || this.#secrets.has(value)) return;
    this.#all.set(value, key);
    if (isOrdinaryText(key.header ?? key.name, value)) return;
    for (const form of [value, ...secretsWithin(value).filter(isRealKey)].flatMap(encodingsOf)) {
      this.#all.set(form, key);
      this.#secrets.set(form, key);
    }
  }

  /** With placeholders, so that a redirect can be followed. A user's own header may be a content type. */
  outOfHeader(name: string, value: string): string {
    const keys = [...(name.startsWith("content-") ? this.#secrets : this.#all)];
    return keys.reduce((text, [form, { placeholder }]) => text.replaceAll(form, placeholder), value);
  }

  /** With the keys' names. A model's answer keeps a value that is ordinary text, since the model may have said it. */
  outOfBody(chunks: AsyncIterable<Buffer>, isError: boolean): AsyncGenerator<Buffer> {
    const keys = [...(isError ? this.#all : this.#secrets)];
    return replacing(chunks, new Map(keys.map(([form, { name }]) => [form, `‹${name}›`])));
  }
}

/** Each chunk is passed on at once, except for an end that may be the start of a text to replace. Other bytes stay as they are. */
export async function* replacing(
  chunks: AsyncIterable<Buffer>,
  replacements: Map<string, string>,
): AsyncGenerator<Buffer> {
  const longestFirst = [...replacements]
    .map(([text, mask]) => ({ text: Buffer.from(text), mask: Buffer.from(mask) }))
    .sort((a, b) => b.text.length - a.text.length);
  const byFirstByte = Array.from({ length: 256 }, (_, byte) => longestFirst.filter(({ text }) => text[0] === byte));
  let held = Buffer.alloc(0);

  function release(isLast: boolean): Buffer {
    const parts: Buffer[] = [];
    let done = 0;
    let at = 0;
    while (at < held.length) {
      const left = held.length - at;
      const found = byFirstByte[held.readUInt8(at)]?.find(({ text }) => {
        const length = Math.min(text.length, left);
        return (length === text.length || !isLast) && held.compare(text, 0, length, at, at + length) === 0;
      });
      if (found && found.text.length > left) break;
      if (found) {
        parts.push(held.subarray(done, at), found.mask);
        done = at + found.text.length;
      }
      at = found ? done : at + 1;
    }
    parts.push(held.subarray(done, at));
    held = held.subarray(at);
    return Buffer.concat(parts);
  }

  for await (const chunk of chunks) {
    held = Buffer.concat([held, chunk]);
    yield release(false);
  }
  yield release(true);
}
