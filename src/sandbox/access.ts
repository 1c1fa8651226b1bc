import { dirname, resolve } from "node:path";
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
    for (const path of access[mode].map((each) => resolve(each))) {
      modes.set(realPath(path), mode);
      // It is also reached by the way that names it, which may go through links.
      if (mode !== "hidden" && path !== realPath(path)) modes.set(path, "readable");
    }
  }
  const inherited = (path: string): Mode =>
    lineage(dirname(path))
      .map((folder) => modes.get(folder))
      .find((mode) => mode !== undefined) ?? "readable";
  return [...modes]
    .filter(([path, mode]) => path !== dirname(path) && mode !== inherited(path))
    .map(([path, mode]) => ({ path, mode }))
    .sort((a, b) => a.path.length - b.path.length);
}
