// The shims of asdf and mise look up which version to run in HOME and above the current folder, and a trial has its own of both.
import { homedir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import { asObject, asStrings } from "../core/json.js";
import { readTextIfPresent } from "../system/files.js";
import { lineage } from "../system/paths.js";
import type { Environment } from "../system/process.js";
import { managerVariables } from "./toolchains.js";

const TOOL_VERSIONS = ".tool-versions";
const MISE_CONFIG = ".config/mise/config.toml";
/** In one folder, the first outranks the rest. */
const MISE_FILES = ["mise.local.toml", ".mise.local.toml", "mise.toml", ".mise.toml", ".config/mise.toml", MISE_CONFIG];
/** Not `path:` or `ref:`, with which a repository would choose the code that runs. */
const PLAIN_VERSION = /^[\w.+-]+$/;

type Choice = [tool: string, versions: string[]];

/** Files for the fresh HOME that name the versions which the user has here, and nothing else of their settings. */
export function versionFiles(env: Environment): Record<string, string> {
  const { ASDF_DATA_DIR, MISE_DATA_DIR } = managerVariables(env, homedir());
  const folders = [...lineage(process.cwd()), homedir()];
  const files: Record<string, string> = {};
  if (ASDF_DATA_DIR) {
    const lines = Object.entries(nearest(folders.flatMap(listedIn))).map((choice) => `${choice.flat().join(" ")}\n`);
    files[TOOL_VERSIONS] = lines.join("");
  }
  if (MISE_DATA_DIR) {
    const configFolder = env.MISE_CONFIG_DIR ?? join(env.XDG_CONFIG_HOME ?? join(homedir(), ".config"), "mise");
    const choices = [
      ...folders.flatMap((folder) => [
        ...MISE_FILES.flatMap((name) => toolsOf(join(folder, name))),
        ...listedIn(folder),
      ]),
      ...toolsOf(env.MISE_GLOBAL_CONFIG_FILE ?? join(configFolder, "config.toml")),
    ];
    // It would install a missing version into the user's own folder.
    files[MISE_CONFIG] = stringify({ settings: { auto_install: false }, tools: nearest(choices) });
  }
  return files;
}

/** The first choice of each tool counts. */
function nearest(choices: Choice[]): Record<string, string[]> {
  const plain = choices.filter(
    ([, versions]) => versions.length > 0 && versions.every((each) => PLAIN_VERSION.test(each)),
  );
  return Object.fromEntries(plain.toReversed());
}

function listedIn(folder: string): Choice[] {
  return (readTextIfPresent(join(folder, TOOL_VERSIONS)) ?? "").split("\n").map((line) => {
    const [tool = "", ...versions] = line.replace(/#.*/, "").trim().split(/\s+/);
    return [tool, versions];
  });
}

/** None where the file is not TOML, which mise itself reports. */
function toolsOf(file: string): Choice[] {
  try {
    return Object.entries(asObject(parse(readTextIfPresent(file) ?? "").tools)).map(([tool, stated]) => [
      tool,
      asStrings([stated].flat().map((each) => asObject(each).version ?? each)),
    ]);
  } catch {
    return [];
  }
}
