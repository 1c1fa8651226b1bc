import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import type { Environment } from "../system/process.js";
import { pickVariables, searchPath } from "../system/programs.js";
import type { Folders } from "./confinement.js";
import { managerVariables } from "./toolchains.js";

/** Holds the private folder's path, and so marks every process that was started in it. */
export const MARKER = "SKILLTRIAL_SANDBOX";

/** Each names a file or folder that must stay readable. */
export const CERTIFICATE_VARIABLES = [
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "CODEX_CA_CERTIFICATE",
];

export const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"];

/** What every trial inherits. Nothing else passes unless the agent needs it or `--env` names it. */
const INHERITED = [
  ...["LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME"],
  ...PROXY_VARIABLES,
  ...["SystemRoot", "SystemDrive", "ComSpec", "PATHEXT", "WINDIR", "ProgramFiles", "CLAUDE_CODE_GIT_BASH_PATH"],
  ...CERTIFICATE_VARIABLES,
];

export function inheritedVariables(env: Environment): Record<string, string> {
  return { ...pickVariables(env, INHERITED), PATH: searchPath(env).join(delimiter) };
}

/** What every fresh HOME starts with. Git would take a name from the account, and refuses to commit where that has none. */
export const HOME_FILES = { ".gitconfig": "[user]\n\tname = Trial\n" };

/** The variables that make a private folder a fresh account. */
export function privateVariables({ root, home, tmp }: Folders): Record<string, string> {
  return {
    HOME: home,
    TMPDIR: tmp,
    ...(process.platform === "win32" && {
      USERPROFILE: home,
      APPDATA: join(home, "AppData/Roaming"),
      LOCALAPPDATA: join(home, "AppData/Local"),
      TEMP: tmp,
      TMP: tmp,
    }),
    TERM: "dumb",
    // Not /dev/null, which `git config --global` would replace when run as root.
    GIT_CONFIG_GLOBAL: join(home, ".gitconfig"),
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CEILING_DIRECTORIES: root,
    GIT_TERMINAL_PROMPT: "0",
    // Git's last resort for an identity, so that a commit works on a host with no domain name.
    EMAIL: "trial@example.invalid",
  };
}

/** What every program in a sandbox is given. `extra` are the names that the user lets through. */
export function trialVariables(env: Environment, extra: string[]): Record<string, string> {
  return { ...inheritedVariables(env), ...managerVariables(env, homedir()), ...pickVariables(env, extra) };
}
