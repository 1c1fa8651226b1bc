// A workspace's `.gemini` folder outranks our settings, and only a file that root owns could outrank it in turn.
import { join } from "node:path";
import { parseEnv } from "node:util";
import { asObject } from "../../core/json.js";
import { PROXY_VARIABLES } from "../../sandbox/environment.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { readTextIfPresent } from "../../system/files.js";
import type { Environment } from "../../system/process.js";
import { parseJsonObject } from "../../system/settings.js";
import type { Session } from "../headless/driver.js";
import { exposure, refusesExposure, sentencesOf } from "../login/exposure.js";
import { outranking } from "../login/outranking.js";
import { decidingVariables } from "./login.js";
import { settingAt } from "./settings.js";
import { KEY_FIX } from "./stored-login.js";

/** A trial may replace them for its next turn. */
const OUR_SETTINGS = "~/.gemini/settings.json";
const WORKSPACE_SETTINGS = ".gemini/settings.json";
/** It reads the first that there is. */
const DOTENVS = [".gemini/.env", "~/.gemini/.env", "~/.env"];
const AUTH_TYPE = "security.auth.selectedType";
/** Gemini CLI starts what these name without a shell, and so outside the inner sandbox. */
const PROGRAMS = [
  "tools.discoveryCommand",
  "tools.callCommand",
  "tools.sandbox",
  "experimental.gemmaModelRouter.binaryPath",
];
/** In a `.env` or a hook's variables, it would put a library in a shell before that has moved there. */
const LOADER_VARIABLE = /(?<=")LD_(PRELOAD|AUDIT|LIBRARY_PATH)(?=":)/;

interface Own {
  selectedType: string;
  /** Our hooks enforce the case's tools and give its scripted results. */
  hasHooks: boolean;
  /** The MCP servers that it may start. */
  serverNames: string[];
  env: Environment;
}

/** Why a trial would not run as the run says, or would open the login. */
export function whyMisconfigured(
  { sandbox, hasLogin }: Session,
  { selectedType, hasHooks, serverNames, env }: Own,
): string | undefined {
  const ours = Object.entries({
    [AUTH_TYPE]: selectedType,
    "advanced.ignoreLocalEnv": true,
    ...(hasHooks && { "hooksConfig.enabled": true }),
  });
  for (const file of [WORKSPACE_SETTINGS, OUR_SETTINGS]) {
    const stated = lookUpIn(textOf(file, sandbox));
    const [key] = ours.find(([name, value]) => (stated(name) ?? value) !== value) ?? [];
    if (key) return outranking(file, key);
    if (file === OUR_SETTINGS && !stated(AUTH_TYPE)) return outranking(file, AUTH_TYPE);
    const server = file !== OUR_SETTINGS && serverNames.find((name) => name in asObject(stated("mcpServers")));
    if (server) return outranking(file, `mcpServers.${server}`);
  }
  return (
    whyDotenvDecides(sandbox, selectedType, env) ??
    (hasLogin && refusesExposure(sandbox) ? whyExposed(sandbox) : undefined)
  );
}

function whyExposed(sandbox: Sandbox): string | undefined {
  for (const file of [WORKSPACE_SETTINGS, ...DOTENVS]) {
    const text = textOf(file, sandbox) ?? "";
    const stated = lookUpIn(text);
    const variables = JSON.stringify(file === WORKSPACE_SETTINGS ? asObject(stated("hooks")) : parseEnv(text));
    const setting = PROGRAMS.find(stated) ?? LOADER_VARIABLE.exec(variables)?.[0];
    if (setting) return sentencesOf(exposure(`through ${setting} in its ${file}`, KEY_FIX));
  }
  return undefined;
}

/** Gives a setting of that text by its dotted name. */
function lookUpIn(text: string | undefined): (key: string) => unknown {
  const settings = parseJsonObject(text);
  return (key) => settingAt(settings, key);
}

function whyDotenvDecides(sandbox: Sandbox, selectedType: string, env: Environment): string | undefined {
  const proxies = PROXY_VARIABLES.filter((name) => name.toUpperCase() !== "NO_PROXY");
  // A variable that the agent has already wins.
  const unset = [...decidingVariables(selectedType), ...proxies].filter((name) => env[name] === undefined);
  for (const file of DOTENVS) {
    const text = textOf(file, sandbox);
    if (text === undefined) continue;
    const stated = parseEnv(text);
    const variable = unset.find((name) => stated[name]);
    return variable && outranking(file, variable);
  }
  return undefined;
}

function textOf(file: string, { workspace, home }: Sandbox): string | undefined {
  return readTextIfPresent(file.startsWith("~") ? join(home, file.slice(1)) : join(workspace, file));
}
