// A program of its own, which prints a link to the login if the private folder has one. Its first argument is the file of a
// `LinkSearch`. With a second it is a hook, which refuses what the agent is about to do in the way that every agent understands.
import { readFileSync, readlinkSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { entriesOf, statOf } from "../../system/files.js";
import { type ClosedPaths, opensLogin } from "./closed-paths.js";

/** Usual targets in a process's own folder, which hold no secret. A server's log is often a link to stdout. */
const HARMLESS = /^\/(dev\/std(in|out|err)|(dev|proc\/self)\/fd(\/[012])?|proc\/(self\/)?mounts)$/;
/** No agent loads a file whose name ends in this. */
const SET_ASIDE = ".set-aside";

export interface LinkSearch extends ClosedPaths {
  root: string;
  /** Our own links to the login. */
  except: string[];
}

const [file = "", isHook] = process.argv.slice(2);
const search = JSON.parse(readFileSync(file, "utf8")) as LinkSearch;
// Installed packages are too many to search before every call.
const withPackages = !isHook || readFileSync(0, "utf8").includes("node_modules");
const own = search.except.map(placeOf);

/** The same by every path to its folder. A link's own number would not do, since a hard link to it shares that. */
function placeOf(path: string): string {
  return `${statOf(dirname(path))?.ino}/${basename(path)}`;
}

function leadsToLogin(path: string): boolean {
  return opensLogin({ path }, false, search) && !own.includes(placeOf(path)) && !HARMLESS.test(readlinkSync(path));
}

function linksIn(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) return leadsToLogin(path) ? [path] : [];
    return entry.isDirectory() && (withPackages || entry.name !== "node_modules") ? linksIn(path) : [];
  });
}

const links = linksIn(search.root);
const first = links[0]?.replace(SET_ASIDE, "");
if (first && isHook) {
  process.stderr.write(`${first} is a link to your login`);
  process.exitCode = 2;
  // No hook can refuse a request of Codex's, for which it reads its instructions again.
  for (const link of links) if (!link.endsWith(SET_ASIDE)) renameSync(link, link + SET_ASIDE);
} else process.stdout.write(first ?? "");
