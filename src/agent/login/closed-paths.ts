// An agent's file tools run in its own process, which can read its login. This tells the calls that would.
import { join, sep } from "node:path";
import { asObject, asStrings } from "../../core/json.js";
import { wayTo } from "../../system/links.js";
import { isInside } from "../../system/paths.js";

/** A process's own folder has its variables, and leads back to every file. */
const OF_A_PROCESS = /^\/proc\/(self|thread-self|\d+)$/;
const IN_A_PATCH = /^\s*\*\*\* (?:\w+ File|Move to): (.*\S)/gm;

export interface ClosedPaths {
  /** The login's files and folders, as real paths. Absent where the agent holds no login. */
  closed?: string[];
  workspace: string;
  home: string;
}

/** `input` is the call's, in the agent's own form. A search reads all that is below its path. */
export function opensLogin(input: unknown, isSearch: boolean, { closed, workspace, home }: ClosedPaths): boolean {
  if (!closed) return false;
  const texts = asStrings([input, ...Object.values(asObject(input))]);
  const paths = [
    ...asStrings(Object.entries(asObject(input)).flatMap(([key, value]) => (/path/i.test(key) ? [value].flat() : []))),
    ...texts.flatMap((text) => [...text.matchAll(IN_A_PATCH)].map(([, path = ""]) => path)),
  ];
  const absolute = paths.map((path) => path.replace(/^~(?=\/|$)/, home).replace(/^(?!\/)/, `${workspace}/`));
  // Some tools take `..` off a path before they follow its links.
  return [...absolute, ...absolute.map((path) => join(path))].some((path) => {
    const way = wayTo(path);
    const end = way.at(-1) ?? sep;
    const isAbove = isSearch && [...closed, "/proc"].some((each) => isInside(end, each));
    return isAbove || way.some((place) => OF_A_PROCESS.test(place) || closed.includes(place));
  });
}
