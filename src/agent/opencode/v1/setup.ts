// OpenCode 1, which runs a turn with `opencode run`.
import { join } from "node:path";
import { urlsIn } from "../../../core/network.js";
import { AGENT_FOLDER } from "../../../sandbox/confinement.js";
import { statOf } from "../../../system/files.js";
import { type AgentSetting, argumentsAfter } from "../../agent.js";
import type { Driver, Session, Setup } from "../../headless/driver.js";
import type { Program } from "../../program.js";
import { managedLogins } from "../config.js";
import { foldersOf } from "../config-files.js";
import { findProvider, type Provision } from "../provider.js";
import { ownShell } from "../shell.js";
import { installedName, withStatedName } from "../subagent-names.js";
import { trialConfig } from "../trial-config.js";
import { QUIET } from "../variables.js";
import { NOTHING_TO_INSTALL, questionsTo } from "./ask.js";
import { loginGuard } from "./login-guard.js";
import { openRefreshGate } from "./refresh.js";
import { OpenCodeStream } from "./stream.js";
import { usageOfSession } from "./subagents.js";

/** With no title, it asks the model for one. Some errors have their cause only in its log. */
const FLAGS = ["--format", "json", "--title", "trial", "--auto", "--print-logs", "--log-level", "ERROR"];
/** In a workspace, these would outrank our permissions, and could name another host for the key. */
const PROJECT_CONFIG = ["opencode.json", "opencode.jsonc", ".opencode"];

/** It reads both folders in the same way. */
const STARTUP_FILES = [".config/opencode", ".opencode"].flatMap((folder) =>
  ["config", "config.json", "opencode.json", "opencode.jsonc", "plugin", "plugins", "tool", "tools"].map(
    (name) => `${folder}/${name}`,
  ),
);

export async function setUpVersion1({ path, version, notes }: Program, setting: AgentSetting): Promise<Setup> {
  const provision = await findProvider(setting, questionsTo(path, setting));
  const { model, login } = provision;
  const { configFolder, dataFolder } = foldersOf(setting.env);
  const [stored] = Object.values(login.links);
  const gate = stored ? await openRefreshGate(stored) : undefined;
  return {
    command: [path, "run", ...FLAGS, ...(model ? ["--model", model] : [])],
    version,
    model,
    login,
    notes: [...notes, ...provision.notes],
    needs: {
      programs: [path],
      hidden: [configFolder, dataFolder],
      logins: managedLogins(setting.env),
      endpoints: urlsIn(provision.config()),
    },
    drive(session, rules, relay) {
      const { files, env } = gate?.(session.sandbox) ?? {};
      const driver = drive(path, provision, session, rules, relay?.url);
      return { ...driver, files: { ...driver.files, ...files }, env: { ...driver.env, ...env } };
    },
  };
}

function drive(
  program: string,
  provision: Provision,
  session: Session,
  rules: string[],
  relay: string | undefined,
): Driver {
  const { model, env, withheld } = provision;
  const { sandbox, effort } = session;
  const keys = [...withheld, "XDG_CACHE_HOME"];
  const shell = ownShell(session, rules, keys);
  const stream = new OpenCodeStream(session.trigger !== undefined);
  const config = trialConfig(session, rules, {
    // It would go unread when the workspace's config is switched off.
    instructions: [join(sandbox.workspace, "AGENTS.md")],
    shell: shell.path,
    // A model of a compatible server has no variants of its own.
    agent: effort && model?.startsWith("compatible/") ? { build: { reasoningEffort: effort } } : {},
  });
  return {
    files: {
      ...NOTHING_TO_INSTALL,
      ...(session.hasLogin && loginGuard(session, rules, keys)),
      ...shell.files,
      ".config/opencode/opencode.json": config,
    },
    startupFiles: STARTUP_FILES,
    env: {
      ...QUIET,
      ...env,
      // It runs the programs and packages in its cache.
      XDG_CACHE_HOME:
        session.hasLogin && sandbox.mode === "os" && process.platform === "linux" ? AGENT_FOLDER : undefined,
      OPENCODE_ENABLE_EXA: rules.includes("WebSearch") ? "1" : undefined,
      OPENCODE_CONFIG_CONTENT: JSON.stringify(provision.config(relay)),
    },
    stream,
    subagentName: installedName,
    complete: async (event) => withStatedName(event),
    launch(text, invoked) {
      stream.startTurn();
      const args = [
        "--dir",
        sandbox.workspace,
        ...(effort ? ["--variant", effort] : []),
        ...(stream.sessionId ? ["--session", stream.sessionId] : []),
      ];
      const hasConfig = PROJECT_CONFIG.some((name) => statOf(join(sandbox.workspace, name)));
      const own = hasConfig ? { OPENCODE_DISABLE_PROJECT_CONFIG: "1" } : undefined;
      if (!invoked) return { args, input: text, env: own };
      return {
        env: own,
        args: [...args, `--command=${invoked.statedName}`],
        input: argumentsAfter(invoked.name, text),
        expands: true,
      };
    },
    async *afterwards() {
      const quiet = { ...QUIET, OPENCODE_DISABLE_MODELS_FETCH: "1" };
      for (const id of stream.subagents.splice(0)) yield* await usageOfSession(id, program, sandbox, quiet);
      // Its stream does not name the model.
      if (model) yield { type: "init", model };
    },
  };
}
