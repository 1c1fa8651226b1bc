import { join } from "node:path";
import type { Access } from "./access.js";

/** The private folder of one trial. */
export interface Folders {
  root: string;
  workspace: string;
  home: string;
  tmp: string;
}

/** The folder of our own scripts and hooks, by its path from HOME. The `os` sandbox lets no program change it. */
export const GUARD_FOLDER = "../.guard";

/** On Linux, an empty folder that an agent with a login has to itself. Each sandbox has its own `/dev`, in which a folder can be made. */
export const AGENT_FOLDER = "/dev/agent";

export function guardFolder({ home }: Pick<Folders, "home">): string {
  return join(home, GUARD_FOLDER);
}

/** A file or folder that a program may read besides. Without `at`, it is where it is on this machine. */
export interface Bind {
  source: string;
  at?: string;
  /** What in it must not be seen. */
  hidden: string[];
  /** Set for a place in the trial's folder whose parents must not be moved, which would take it out of the way. */
  isPinned?: boolean;
  /** The executables from which nothing is hidden. Only macOS can tell programs apart in this way. */
  openTo?: string[];
}

/** An operating system's way to confine a program. */
export interface Confinement {
  program: string;
  installHint: string;
  /** Folders that it hides of its own accord. */
  sharedFolders: string[];
  untested?: boolean;
  /** Whether it can show a folder at another path. */
  canBind?: boolean;
  /** Where it shows every private folder too. */
  fixedRoot?: string;
  /** The arguments that leave a program no network but a loopback of its own. */
  offline?: string[];
  /** Works out the rules once; the result gives the arguments that go before a confined command. */
  prepare(access: Access): (folders: Folders, cwd: string, binds: Bind[], nests?: boolean) => string[];
}
