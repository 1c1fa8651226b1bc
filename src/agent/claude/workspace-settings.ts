// A workspace may have settings of its own, which Claude Code reads again when a trial edits them. They must not choose the login.
import { join } from "node:path";
import type { JsonObject } from "../../core/json.js";
import { PROXY_VARIABLES } from "../../sandbox/environment.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import type { Environment } from "../../system/process.js";
import { readJsonObject } from "../../system/settings.js";
import type { Cloud } from "../login/cloud.js";
import { outranking } from "../login/outranking.js";
import { type Login, USUAL_URL } from "./login.js";
import { variablesOf } from "./settings.js";

export const WORKSPACE_SETTINGS = ".claude/settings.json";

/** They name a login, the host that it goes to, or our guard. */
const OUR_VARIABLES =
  /^ANTHROPIC_(\w*(BASE_URL|API_KEY|AUTH_TOKEN)|CUSTOM_HEADERS|UNIX_SOCKET)$|^CLAUDE_CODE_(USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_\w+)|OAUTH_TOKEN|SHELL_PREFIX)$|^(CLAUDE_ENV_FILE|BASH_ENV)$/;
/** They choose a cloud's account. With any other login they are left to the skill. */
const OF_A_CLOUD: Record<Cloud, RegExp> = {
  aws: /^AWS_/,
  google: /^(GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_PROJECT)|CLOUD_ML_REGION|ANTHROPIC_(VERTEX|GOOGLE_CLOUD)_\w+)$/,
  azure: /^ANTHROPIC_FOUNDRY_/,
};
/** Commands that give a login. The user's own run outside the sandbox. */
const HELPERS = ["apiKeyHelper", "awsCredentialExport", "awsAuthRefresh", "gcpAuthRefresh"];
const WITH_PASSWORD = /:[^/]*@/;

export function workspaceSettings({ workspace }: Sandbox): JsonObject {
  return readJsonObject(join(workspace, WORKSPACE_SETTINGS));
}

/** Whether an address has a password that the trial's commands are not given. */
export function hasWithheldPassword(name: string, own: Environment, { variables }: Sandbox): boolean {
  return WITH_PASSWORD.test(own[name] ?? "") && variables[name] === undefined;
}

export interface Overruling {
  /** Settings that outrank the workspace's. */
  settings: JsonObject;
  /** Set while the workspace's settings give another value to a variable that ours do not state. */
  whyOutranked(): string | undefined;
}

/**
 * `own` is all that the agent is started with. `relayed` are those of its variables that stand in for the real ones. `held` are
 * further ones to state.
 */
export function overrule(
  sandbox: Sandbox,
  login: Login,
  own: Environment,
  relayed: Environment = {},
  held: Environment = {},
): Overruling {
  const isOurs = (name: string): boolean =>
    OUR_VARIABLES.test(name) ||
    PROXY_VARIABLES.includes(name) ||
    (login.cloud !== undefined && OF_A_CLOUD[login.cloud].test(name));
  // A setting cannot unset a variable, so it is emptied. A proxy's name has two spellings.
  const ownValue = (name: string): string =>
    own[name] ?? own[name.toUpperCase()] ?? own[name.toLowerCase()] ?? (name === "ANTHROPIC_BASE_URL" ? USUAL_URL : "");
  // Commands can read our settings. They are given a proxy's password in any case.
  const isSecret = (name: string): boolean =>
    login.secrets.includes(name)
      ? ownValue(name) !== (relayed[name] ?? "")
      : name.endsWith("BASE_URL") && hasWithheldPassword(name, own, sandbox);
  const theirs = (): Record<string, string> => variablesOf(workspaceSettings(sandbox));
  // These are stated even if nothing names them yet, since the next request would take the login there.
  const isInClear = !relayed[login.hostVariable] && ownValue(login.hostVariable).startsWith("http:");
  const names = [
    login.hostVariable,
    ...(isInClear ? PROXY_VARIABLES : []),
    ...Object.keys({ ...relayed, ...theirs() }),
  ];
  const stated = names.filter((name) => isOurs(name) && !isSecret(name));
  const env = { ...Object.fromEntries(stated.map((name) => [name, ownValue(name)])), ...held };
  const outranks = ([name, value]: [string, string]): boolean =>
    isOurs(name) && !(name in env) && value !== ownValue(name);
  return {
    settings: { ...Object.fromEntries(HELPERS.map((key) => [key, ""])), env },
    whyOutranked() {
      const [name] = Object.entries(theirs()).find(outranks) ?? [];
      return name && outranking(WORKSPACE_SETTINGS, name);
    },
  };
}
