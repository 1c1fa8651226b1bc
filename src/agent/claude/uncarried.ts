// The logins of Claude Code's that a trial cannot be given. Passing over one would bill another account, or none.
import { homedir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../core/errors.js";
import { asObject, type JsonObject } from "../../core/json.js";
import { readTextIfPresent } from "../../system/files.js";
import type { Environment } from "../../system/process.js";
import { readJsonObject } from "../../system/settings.js";
import { isOn, readState } from "./settings.js";

/** Throws a `UserError` if Claude Code, with no key in its variables, would use such a login. */
export function refuseUncarried(env: Environment, hasSubscription: boolean): void {
  const login = uncarriedLogin(env, hasSubscription);
  if (!login) return;
  throw new UserError({
    code: "no-login",
    message: `Claude Code logs in with ${login}, which a trial cannot be given.`,
    fix: 'Set ANTHROPIC_API_KEY to a key of that account, or name a command that prints one as apiKeyHelper in your settings. For a subscription, set CLAUDE_CODE_OAUTH_TOKEN to what "claude setup-token" prints.',
  });
}

/** For when no cloud that we know is selected. A later Claude Code may have more. */
export function refuseUnknownProvider(env: Environment): void {
  const selector = Object.keys(env).find((name) => name.startsWith("CLAUDE_CODE_USE_ANTHROPIC_") && isOn(env[name]));
  if (!selector) return;
  throw new UserError({
    code: "no-login",
    message: `${selector} selects a provider whose login a trial cannot be given.`,
    fix: "Unset it to use another account, or choose another --agent.",
  });
}

/** Under this policy Claude Code takes no key, and no login but a gateway's own. */
export function refuseGatewayPolicy({ forceLoginMethod, forceLoginGatewayUrl }: JsonObject): void {
  if (forceLoginMethod !== "gateway" && !forceLoginGatewayUrl) return;
  throw new UserError({
    code: "no-login",
    message: "Your organization has Claude Code sign in through its gateway, and a trial cannot be given that session.",
    fix: "Ask your administrator for a cloud's login, such as CLAUDE_CODE_USE_BEDROCK, or choose another --agent.",
  });
}

/** In Claude Code's own order. */
function uncarriedLogin(env: Environment, hasSubscription: boolean): string | undefined {
  if (env.ANTHROPIC_PROFILE) return `the Anthropic profile "${env.ANTHROPIC_PROFILE}"`;
  if (env.ANTHROPIC_FEDERATION_RULE_ID && env.ANTHROPIC_ORGANIZATION_ID) return "a federated identity";
  const folder = profilesFolder(env);
  const name = readTextIfPresent(join(folder, "active_config"))?.trim() || "default";
  const { type } = asObject(readJsonObject(join(folder, "configs", `${name}.json`)).authentication);
  const profile = `the Anthropic profile "${name}"`;
  if (type === "oidc_federation") return profile;
  if (hasSubscription) return undefined;
  if ("primaryApiKey" in readState(env)) return "a Console key that it stored among its other state";
  return type === undefined ? undefined : profile;
}

function profilesFolder(env: Environment): string {
  if (env.ANTHROPIC_CONFIG_DIR) return env.ANTHROPIC_CONFIG_DIR;
  if (process.platform === "win32") return join(env.APPDATA ?? "", "Anthropic");
  return join(env.XDG_CONFIG_HOME || join(homedir(), ".config"), "anthropic");
}
