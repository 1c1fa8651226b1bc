// The part of Claude Code's settings that says which account, endpoint and model it uses.
import { homedir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../core/errors.js";
import { asObject, type JsonObject } from "../../core/json.js";
import { mainCheckoutOf } from "../../system/git.js";
import { toPosix } from "../../system/paths.js";
import type { Environment } from "../../system/process.js";
import { pickVariables } from "../../system/programs.js";
import { readJsonObject } from "../../system/settings.js";

/** A variable that decides where a key goes. */
const DESTINATION = /^ANTHROPIC_\w*BASE_URL$|^CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_)/;
const ACCOUNT_OR_MODEL = /^(model|apiKeyHelper|ANTHROPIC_(API_KEY|AUTH_TOKEN|MODEL))$/;

export interface ClaudeSettings {
  /** Every layer's keys, merged. */
  values: JsonObject;
  /** The shell's variables under those of the settings, which win as they do in Claude Code. */
  env: Environment;
  /** The administrator's layer. */
  managed: JsonObject;
  /** `effortLevel` comes from the user's own file. */
  isEffortOfUser: boolean;
  /** Says what a repository that is not trusted would have changed. */
  notes: string[];
  /** Every layer, whether it counts or not. */
  all: JsonObject[];
}

export function configFolder(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
}

/** A repository's settings count only if the user has told Claude Code to trust it, since they can name a host or a command. */
export function readSettings(shell: Environment, root: string, managed: JsonObject = {}): ClaudeSettings {
  const state = readState(shell);
  const user = join(configFolder(shell), "settings.json");
  // A linked work tree shares the trust and the local settings of the main one.
  const main = mainCheckoutOf(root);
  const local = [...new Set([root, main])].map((folder) => join(folder, ".claude/settings.local.json"));
  const ofProject = [join(root, ".claude/settings.json"), ...local];
  const isTrusted = [root, main, toPosix(root), toPosix(main)].some(
    (folder) => asObject(asObject(state.projects)[folder]).hasTrustDialogAccepted === true,
  );
  const own = readJsonObject(user);
  const theirs = new Map(ofProject.map((file) => [file, readJsonObject(file)]));
  const layers = [{ env: state.env }, own, ...(isTrusted ? theirs.values() : []), managed];
  const env: Environment = Object.assign({ ...shell }, ...layers.map(variablesOf));
  const byModel = Object.assign({}, ...layers.map((layer) => asObject(asObject(layer).modelSettings)));
  return {
    values: Object.assign({}, ...layers, Object.keys(byModel).length > 0 && { modelSettings: byModel }),
    env,
    managed,
    isEffortOfUser: layers.findLast((layer) => "effortLevel" in layer) === own,
    notes: isTrusted ? [] : [...theirs].flatMap(([file, settings]) => passOver(file, settings, env) ?? []),
    all: [state, own, ...theirs.values(), managed],
  };
}

/** What Claude Code remembers of its own accord. */
export function readState(env: Environment): JsonObject {
  return readJsonObject(join(env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json"));
}

export function variablesOf(settings: JsonObject): Record<string, string> {
  return Object.fromEntries(Object.entries(asObject(settings.env)).map(([name, value]) => [name, String(value)]));
}

export function isOn(value: string | undefined): boolean {
  return /^(1|true|yes|on)$/i.test(value ?? "");
}

export function matching(env: Environment, names: RegExp): Record<string, string> {
  return pickVariables(
    env,
    Object.keys(env).filter((name) => names.test(name)),
  );
}

/** Gives a note if an untrusted file names an account or a model. Throws a `UserError` if the user's key would go astray without it. */
function passOver(file: string, settings: JsonObject, env: Environment): string | undefined {
  const names = Object.keys({ ...settings, ...variablesOf(settings) });
  const says = (name: string): string =>
    `${file} sets ${name}, and you have not told Claude Code to trust this repository`;
  const hasKey = env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN;
  const needed = names.find((name) => DESTINATION.test(name) || (name === "apiKeyHelper" && !hasKey));
  if (needed && Object.keys(matching(env, DESTINATION)).length === 0) {
    const fix = 'Run "claude" there once and accept, or set ANTHROPIC_BASE_URL and your key in the shell.';
    throw new UserError({ code: "bad-endpoint", message: `${says(needed)}.`, fix });
  }
  const unused = names.find((name) => ACCOUNT_OR_MODEL.test(name));
  return unused && `${says(unused)}, so it is not used. Run "claude" there once and accept.`;
}
