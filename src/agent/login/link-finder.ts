// A program of its own, which prints a link to the login if the private folder has one. It runs inside the sandbox, where
// links lead elsewhere than outside. Its argument is the JSON of a `LinkSearch`.
import { lstatSync } from "node:fs";
import { type ClosedPaths, linkToLogin } from "./closed-paths.js";

export interface LinkSearch extends ClosedPaths {
  root: string;
  /** Our own links to the login. */
  except: string[];
}

const search = JSON.parse(process.argv[2] ?? "") as LinkSearch;
const own = search.except.flatMap((path) => lstatSync(path, { throwIfNoEntry: false })?.ino ?? []);
process.stdout.write(linkToLogin(search.root, own, search) ?? "");
