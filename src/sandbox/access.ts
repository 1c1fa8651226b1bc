import { dirname } from "node:path";
import { linksOnWayTo } from "../system/links.js";
import { lineage, realPath } from "../system/paths.js";

/** What a confined program may do with the machine's files. Anything not named is read-only. */
export interface Access {
  hidden: string[];
  /** Exceptions inside hidden folders. */
  readable: string[];
  writable: string[];
  /** Folders that look empty and take writes, which are then thrown away. Where that cannot be done, they are hidden. */
  scratch: string[];
}

export type Mode = keyof Access;

export interface Rule {
  path: string;
  mode: Mode;
}

export function mergeAccess(...parts: Partial<Access>[]): Access {
  const all = (mode: keyof Access): string[] => parts.flatMap((part) => part[mode] ?? []);
  return {
    hidden: all("hidden"),
    readable: all("readable"),
    writable: all("writable"),
    scratch: all("scratch"),
  };
}

/**
 * The rules that change something, outermost first, so that the innermost wins. Where two name one
 * path, hiding beats reading: a home folder on PATH stays hidden.
 */
export function orderRules(access: Access): Rule[] {
  const modes = new Map<string, Mode>();
  for (const mode of ["readable", "hidden", "scratch", "writable"] as const) {
    for (const path of access[mode]) modes.set(realPath(path), mode);
  }
  return [...modes]
    .filter(([path, mode]) => path !== dirname(path) && mode !== modeAbove(path, modes))
    .map(([path, mode]) => ({ path, mode }))
    .sort((a, b) => a.path.length - b.path.length);
}

/** The links that lead to what is shown, and that would be missing because they lie in a folder which looks empty. */
export function hiddenLinks({ readable, writable, scratch }: Access, rules: Rule[]): string[] {
  const modes = new Map(rules.map(({ path, mode }) => [path, mode]));
  const links = new Set([...readable, ...writable, ...scratch].flatMap(linksOnWayTo));
  return [...links].filter((link) => ["hidden", "scratch"].includes(modeAbove(link, modes)));
}

function modeAbove(path: string, modes: Map<string, Mode>): Mode {
  const stated = lineage(dirname(path)).map((folder) => modes.get(folder));
  return stated.find((mode) => mode !== undefined) ?? "readable";
}
