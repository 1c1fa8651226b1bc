import { lstatSync } from "node:fs";
import { dirname } from "node:path";
import type { Bind } from "./confinement.js";
import { ensureFolder } from "./restore.js";
import type { Sandbox, StartOptions } from "./sandbox.js";

/** What closes the agent's login to a program. `readers` are the agent's own executables, on macOS. */
export function loginMasks(sandbox: Sandbox, { isAgent, isBesideAgent }: StartOptions, readers?: string[]): Bind[] {
  const openTo = isAgent ? readers : undefined;
  if (isAgent && !openTo) return [];
  // A copy that is made later can be hidden only with its folder.
  const copies = isBesideAgent
    ? sandbox.loginLinks.map((path) => ensureFolder(sandbox, dirname(path)))
    : sandbox.loginLinks.filter((path) => openTo || lstatSync(path, { throwIfNoEntry: false })?.isFile());
  return [
    ...sandbox.logins.map((source) => ({ source, hidden: [""], openTo })),
    ...copies.map((source) => ({ source, at: source, hidden: [""], openTo })),
  ];
}

/**
 * What keeps a program from changing these folders of the fresh HOME, or putting others in their place. They are empty, as
 * they may hold a copy of the login.
 */
export function frozenFolders(sandbox: Sandbox, folders: string[]): Bind[] {
  return folders.map((source) => ({ source: ensureFolder(sandbox, source), at: source, hidden: [""], isPinned: true }));
}
