import { appendFileSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Records } from "../../src/agent/headless/records.js";
import { LIMITS } from "../../src/core/limits.js";
import type { Sandbox } from "../../src/sandbox/sandbox.js";

/** Gives a function that adds to a file, and gives the records that are then new. */
function growingFile() {
  const root = mkdtempSync(join(tmpdir(), "records-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const [file, records] = [join(root, "log.jsonl"), new Records({ root } as Sandbox)];
  return async (added: string | Buffer, { anew = false } = {}) => {
    if (anew) renameSync(file, `${file}.old`);
    appendFileSync(file, added);
    const found = [];
    for await (const record of records.unread(file)) found.push(record);
    return found;
  };
}

test("each record is read once, even if it was half written, to the middle of a character", async () => {
  const add = growingFile();
  const text = Buffer.from('{"a":"é€"}\n{"b":"€"}\n{"c":3}\n');
  const middle = text.lastIndexOf("€") + 1;
  expect(await add(text.subarray(0, middle))).toEqual([{ a: "é€" }]);
  expect(await add(text.subarray(middle))).toEqual([{ b: "€" }, { c: 3 }]);
  expect(await add("")).toEqual([]);
});

test("a line that is too long keeps its place, once it has ended", async () => {
  const add = growingFile();
  expect(await add(`{"a":"${"x".repeat(LIMITS.eventBytes + 200_000)}`)).toEqual([]);
  expect(await add('"}\n{"b":2}\n')).toEqual([{ tooLong: expect.stringMatching(/^\{"a":"x+$/) }, { b: 2 }]);
  expect(await add('{"c":3}\n')).toEqual([{ c: 3 }]);
});

test("a file that has taken another's place is read from its start", async () => {
  const add = growingFile();
  await add('{"a":1}\n');
  expect(await add('{"b":2}\n{"c":3}\n', { anew: true })).toEqual([{ b: 2 }, { c: 3 }]);
});
