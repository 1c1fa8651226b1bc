// The shims of asdf and mise look up which version to run in HOME and above the current folder, and a trial has its own of both.
import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { stringify } from "smol-toml";
import { memo } from "../core/memo.js";
import { entriesOf, readStart } from "../system/files.js";
import { lineage, realPath } from "../system/paths.js";
import type { Environment } from "../system/process.js";
import { findProgram, searchPath } from "../system/programs.js";
import { managerVariables } from "./toolchains.js";

const TOOL_VERSIONS = ".tool-versions";
const MAX_BYTES = 64_000;
/** Not `path:` or `ref:`, with which a repository would choose the code that runs. */
const PLAIN_VERSION = /^[\w.+-]+$/;
/** It would install a missing version into the user's own folder, and refuse a workspace's own config. */
const MISE_SETTINGS = { auto_install: false, trusted_config_paths: ["~/../workspace"] };

const CHOSEN_BY_MISE = new Map<string, string>();

/** Files for the fresh HOME that name the versions which the user has here, and nothing else of their settings. */
export function versionFiles(env: Environment): Record<string, string> {
  const { ASDF_DATA_DIR, MISE_DATA_DIR } = managerVariables(env, homedir());
  const hasShims = (folder: string | undefined): boolean =>
    folder !== undefined &&
    searchPath(env)
      .map(realPath)
      .includes(realPath(join(folder, "shims")));
  const files: Record<string, string> = {};
  if (hasShims(ASDF_DATA_DIR)) {
    const lists = [...lineage(process.cwd()), homedir()].map((folder) =>
      readStart(join(folder, TOOL_VERSIONS), MAX_BYTES),
    );
    const lines = Object.entries(versionsIn(lists.join("\n"))).map((choice) => `${choice.flat().join(" ")}\n`);
    files[TOOL_VERSIONS] = lines.join("");
  }
  const mise = MISE_DATA_DIR && hasShims(MISE_DATA_DIR) && (findProgram("mise", env) ?? behindShims(MISE_DATA_DIR));
  if (mise) {
    const tools = versionsIn(memo(CHOSEN_BY_MISE, mise, () => chosenBy(mise, env)));
    files[".config/mise/config.toml"] = stringify({ settings: MISE_SETTINGS, tools });
  }
  return files;
}

/** Each shim is a link to mise, which need not be on PATH itself. */
function behindShims(data: string): string | undefined {
  const targets = entriesOf(join(data, "shims")).map(({ name }) => realPath(join(data, "shims", name)));
  return targets.find((path) => basename(path) === "mise");
}

/** It refuses to answer in a folder whose config the user has not trusted. Their own choices then count. */
function chosenBy(mise: string, env: Environment): string {
  for (const cwd of [process.cwd(), homedir()]) {
    const options = { cwd, env: { ...env, MISE_OFFLINE: "1" }, encoding: "utf8", timeout: 20_000 } as const;
    const { status, stdout } = spawnSync(mise, ["current"], options);
    if (status === 0) return stdout;
  }
  return "";
}

/** From lines of a tool and its versions. The first line of each tool counts. */
function versionsIn(list: string): Record<string, string[]> {
  const lines = list.split("\n").map((line) => line.replace(/#.*/, "").trim().split(/\s+/));
  const first = new Map(lines.toReversed().map(([tool = "", ...versions]) => [tool, versions]));
  return Object.fromEntries(
    [...first].filter(([, versions]) => versions.length > 0 && versions.every((each) => PLAIN_VERSION.test(each))),
  );
}
