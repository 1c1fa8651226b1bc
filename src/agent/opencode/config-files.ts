// Where each version of OpenCode looks for its config.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { statOf } from "../../system/files.js";
import { isInside, lineage } from "../../system/paths.js";
import type { Environment } from "../../system/process.js";
import { userFolder } from "../headless/login.js";

export type Version = 1 | 2;

const NAMES = ["opencode.json", "opencode.jsonc"];

export function foldersOf(env: Environment): Record<"configFolder" | "dataFolder" | "stateFolder", string> {
  return {
    configFolder: join(userFolder(env.XDG_CONFIG_HOME, ".config"), "opencode"),
    dataFolder: join(userFolder(env.XDG_DATA_HOME, ".local/share"), "opencode"),
    stateFolder: join(userFolder(env.XDG_STATE_HOME, ".local/state"), "opencode"),
  };
}

/** In version 2, the variable replaces the usual folder. In version 1, it adds one. */
export function globalFolder(env: Environment, version: Version): string {
  return (version === 2 && env.OPENCODE_CONFIG_DIR) || foldersOf(env).configFolder;
}

/** From the weakest to the strongest. Without `root`, no project's. */
export function configFiles(env: Environment, version: Version, root?: string): string[] {
  const global = globalFolder(env, version);
  const named = env.OPENCODE_CONFIG ? [resolve(env.OPENCODE_CONFIG)] : [];
  const isOff =
    (version === 2 ? env.OPENCODE_CONFIG_PROJECT_DISABLE : undefined) ?? env.OPENCODE_DISABLE_PROJECT_CONFIG;
  const upwards =
    root && !/^(1|true)$/i.test(isOff ?? "") ? lineage(isInside(root, process.cwd()) ? process.cwd() : root) : [];
  const nested = (folder: string): string[] => filesIn(join(folder, ".opencode"));
  if (version === 2) {
    const downwards = upwards.toReversed();
    return [...filesIn(global), ...named, ...downwards.flatMap(filesIn), ...downwards.flatMap(nested)];
  }
  // Version 1 stops at the top of the git repository.
  const top = upwards.findIndex((folder) => statOf(join(folder, ".git")));
  const project = top < 0 ? upwards : upwards.slice(0, top + 1);
  return [
    join(global, "config.json"),
    ...filesIn(global),
    ...named,
    ...project.toReversed().flatMap(filesIn),
    ...[...project, homedir()].flatMap(nested),
    ...filesIn(env.OPENCODE_CONFIG_DIR),
  ];
}

/** Those that only the user can have written, whichever version reads them. */
export function ownFiles(env: Environment): string[] {
  return [...configFiles(env, 1), ...filesIn(homedir())];
}

export function managedFiles(env: Environment): string[] {
  const parents: Record<string, string> = {
    darwin: "/Library/Application Support",
    win32: env.ProgramData ?? "C:\\ProgramData",
  };
  return filesIn(env.OPENCODE_TEST_MANAGED_CONFIG_DIR || join(parents[process.platform] ?? "/etc", "opencode"));
}

function filesIn(folder: string | undefined): string[] {
  return folder ? NAMES.map((name) => resolve(folder, name)) : [];
}
