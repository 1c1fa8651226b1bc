import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { hiddenLinks, mergeAccess, orderRules } from "../../src/sandbox/access.js";

test("a path through links is shown once, and only the links in a hidden folder are made again", () => {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "st-")));
  onTestFinished(() => rmSync(base, { recursive: true }));
  const at = (path: string) => join(base, path);
  for (const folder of ["var/home/sdk/1/bin", "var/home/sdk/1/private"]) mkdirSync(at(folder), { recursive: true });
  symlinkSync("var/home", at("home"));
  symlinkSync("1", at("var/home/sdk/current"));
  const access = mergeAccess({ hidden: [at("home")], readable: [`${at("home/sdk/current/bin")}/`] });
  const rules = orderRules(access);
  expect(rules).toEqual([
    { path: at("var/home"), mode: "hidden" },
    { path: at("var/home/sdk/1/bin"), mode: "readable" },
  ]);
  expect(hiddenLinks(access, rules)).toEqual([at("var/home/sdk/current")]);
});
