// A program of its own, which prints a link to the login if the private folder has one. Its first argument is the file of a
// `LinkSearch`. With a second it is a hook, which refuses what the agent is about to do in the way that every agent understands.
import { readFileSync, readlinkSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { entriesOf, readTextIfPresent } from "../../system/files.js";
import { isInside, realPath } from "../../system/paths.js";
import { type ClosedPaths, opensLogin } from "./closed-paths.js";

/** Usual targets in a process's own folder, which hold no secret. A server's log is often a link to stdout. */
const HARMLESS = /^\/(dev\/std(in|out|err)|(dev|proc\/\w+)\/fd(\/[012])?|proc\/(self\/)?mounts)$/;
/** These are too large for a hook to search, unless the call names them. */
const LARGE_FOLDERS = ["node_modules", "site-packages", ".git"];

export interface LinkSearch extends ClosedPaths {
  root: string;
  /** The names of our own links to the login. No agent loads a file of such a name, so a copy of one is harmless. */
  except: string[];
  /** The file in which a hook notes the link that it found, which may be gone by the end of the turn. */
  found: string;
}

const [file = "", isHook] = process.argv.slice(2);
const search = JSON.parse(readFileSync(file, "utf8")) as LinkSearch;
const call = isHook ? readFileSync(0, "utf8") : undefined;
const skipped = LARGE_FOLDERS.filter((name) => call?.includes(name) === false);

function leadsToLogin(path: string): boolean {
  // Most links stay in the workspace, which is quick to tell.
  const end = realPath(path);
  if (end !== path && isInside(search.workspace, end)) return false;
  return opensLogin({ path }, false, search) && !HARMLESS.test(readlinkSync(path));
}

function linksIn(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) return !search.except.includes(entry.name) && leadsToLogin(path) ? [path] : [];
    return entry.isDirectory() && !skipped.includes(entry.name) ? linksIn(path) : [];
  });
}

const links = linksIn(search.root);
if (!isHook) process.stdout.write(readTextIfPresent(search.found) ?? links[0] ?? "");
else if (links[0]) {
  process.stderr.write(`${links[0]} is a link to your login`);
  process.exitCode = 2;
  // No hook can refuse a request of Codex's, for which it reads its instructions again. So the links lose their names.
  for (const link of links) renameSync(link, `${link}.set-aside`);
  if (!readTextIfPresent(search.found)) writeFileSync(search.found, links[0]);
}
