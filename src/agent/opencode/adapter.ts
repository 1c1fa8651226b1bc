import { join } from "node:path";
import { UserError } from "../../core/errors.js";
import { COMMON_TOOLS } from "../../core/event.js";
import type { JsonObject } from "../../core/json.js";
import { urlsIn } from "../../core/network.js";
import { shellWord } from "../../core/shell.js";
import { plainServerName } from "../../mcp/access.js";
import { GUARD_FOLDER } from "../../sandbox/confinement.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { isDirectory, statOf } from "../../system/files.js";
import { findProgram, shellArgv } from "../../system/programs.js";
import { argumentsAfter, type Product } from "../agent.js";
import { narrowedBy, toolOf, whyUnenforced } from "../allowed-tools.js";
import { type Definition, ofKind, ownTools, toolsOf } from "../definition.js";
import { guardCommand } from "../guard.js";
import { headlessAdapter } from "../headless/adapter.js";
import type { Driver, Session } from "../headless/driver.js";
import { nativeTools } from "../headless/tools.js";
import { unsetLine } from "../login/shells.js";
import { overrideCommand } from "../overrides.js";
import { locate } from "../program.js";
import { NOTHING_TO_INSTALL, QUIET, questionsTo } from "./ask.js";
import { foldersOf, loginFiles, managedLogins } from "./config.js";
import { loginGuard } from "./login-guard.js";
import { findProvider, type Provision } from "./provider.js";
import { openRefreshGate } from "./refresh.js";
import { OPENCODE_TOOLS, OpenCodeStream } from "./stream.js";
import { usageOfSession } from "./subagents.js";
import { COMMON_KEYS } from "./variables.js";

const OPENCODE: Product = {
  title: "OpenCode",
  install: "npm install -g opencode-ai",
  login: 'Run "opencode auth login", or set the key of the model\'s provider',
  tested: "1.19.5",
};

const SHELL = `${GUARD_FOLDER}/bash`;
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

/** The user's own OpenCode. */
export const openCodeAdapter = headlessAdapter({
  product: OPENCODE,
  reportsCost: true,
  efforts: "any",
  variables: [...COMMON_KEYS, "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"],
  keyFix: "Put your provider's key in its config, with a baseURL",
  loginFiles,
  isInstalled: (env) => findProgram("opencode", env) !== undefined,
  tools: { usual: [...COMMON_TOOLS, "WebFetch"], further: ["WebSearch"] },
  scriptedTools: ["Bash"],
  unseen: {
    tools: { AskUserQuestion: "OpenCode has no question tool when it runs headless" },
    inSubagents: "OpenCode does not report a subagent's calls",
  },
  whyNot: ({ kind, allowedTools }) =>
    kind === "hook"
      ? "OpenCode does not run hooks that are written for Claude Code or Cursor"
      : whyUnenforced("OpenCode", allowedTools, ["Write", "Edit", "WebFetch"]),

  async setUp(setting) {
    const { path, version, notes } = await locate("opencode", OPENCODE, setting, QUIET);
    if (version.startsWith("2.")) {
      throw new UserError({
        code: "no-agent",
        message: `OpenCode ${version} cannot run trials, since version 2 has other flags, logins and plug-ins.`,
        fix: `Install version 1 with "${OPENCODE.install}", or choose another --agent.`,
      });
    }
    const provision = await findProvider(setting, questionsTo(path, setting));
    const { model, login } = provision;
    const { configFolder, dataFolder } = foldersOf(setting.env);
    const [stored] = Object.values(login.links);
    const gate = stored ? await openRefreshGate(stored) : undefined;
    // It runs the programs and packages in its cache. Beside a login's file, that goes in an empty folder which only it can open.
    const hasFiles = Boolean(stored ?? login.cloud?.files[0]);
    const closed = hasFiles && process.platform === "linux" && isDirectory(dataFolder) ? [dataFolder] : [];
    if (!findProgram("rg", setting.env))
      notes.push("OpenCode needs ripgrep to load a skill, and will download it in every trial: put rg on PATH.");
    return {
      command: [path, "run", ...FLAGS, ...(model ? ["--model", model] : [])],
      version,
      model,
      login,
      notes,
      needs: {
        programs: [path],
        hidden: [configFolder, ...(closed.length > 0 ? [] : [dataFolder])],
        scratch: closed,
        logins: [...closed, ...managedLogins(setting.env)],
        endpoints: urlsIn(provision.providers()),
      },
      drive(session, rules, relay) {
        const { files, env } = gate?.(session.sandbox) ?? {};
        const driver = drive(path, provision, session, rules, relay?.url);
        const cache = closed.length > 0 &&
          session.sandbox.mode === "os" && { XDG_CACHE_HOME: join(dataFolder, "cache") };
        return { ...driver, files: { ...driver.files, ...files }, env: { ...driver.env, ...env, ...cache } };
      },
    };
  },
});

function drive(
  program: string,
  provision: Provision,
  session: Session,
  rules: string[],
  relay: string | undefined,
): Driver {
  const { model, env, login, isStated } = provision;
  const { sandbox, definitions, absent, allowedTools } = session;
  const servers = session.mcp?.servers ?? [];
  const override = overrideCommand(session, "shell");
  const keys = [...COMMON_KEYS, ...(login.secrets ?? []), "OPENCODE_CONFIG_CONTENT", "XDG_CACHE_HOME"];
  // Windows cannot start a script as the shell.
  const hasOwnShell = Boolean(override) || process.platform !== "win32";
  const served = Object.fromEntries(servers.map(({ name }) => [`${plainServerName(name)}_*`, "allow"]));
  const stream = new OpenCodeStream(session.trigger !== undefined);
  const byName = (kind: Definition["kind"], entry: (each: Definition) => JsonObject): JsonObject =>
    Object.fromEntries(ofKind(kind, definitions).map((each) => [each.statedName, entry(each)]));
  const config = {
    // Or it would write this into the file.
    $schema: "https://opencode.ai/config.json",
    share: "disabled",
    snapshot: false,
    // It would go unread when the workspace's config is switched off.
    instructions: [join(sandbox.workspace, "AGENTS.md")],
    shell: hasOwnShell ? join(sandbox.home, SHELL) : undefined,
    mcp: Object.fromEntries(servers.map(({ name, command }) => [plainServerName(name), { type: "local", command }])),
    permission: {
      // The guard in its shell decides on commands.
      ...(allowedTools && { ...permissionsOf(rules.map(toolOf)), ...served }),
      ...(absent && { skill: { "*": "allow", [absent]: "deny" } }),
    },
    command: byName("command", ({ description, body }) => ({ description, template: body })),
    agent: {
      // A model of a compatible server has no variants of its own.
      ...(session.effort && model?.startsWith("compatible/") && { build: { reasoningEffort: session.effort } }),
      ...byName("agent", (subagent) => {
        const own = toolsOf(subagent)?.flatMap((rule) => narrowedBy(rules, rule));
        const spelt = ownTools(subagent, servers, (server, tool) => `${server}_${tool}`) ?? [];
        const remote = spelt.filter((tool) => !toolsOf(subagent)?.includes(tool));
        return {
          mode: "subagent",
          description: subagent.description,
          prompt: subagent.body,
          permission: own && { ...permissionsOf(own), ...Object.fromEntries(remote.map((tool) => [tool, "allow"])) },
        };
      }),
    },
  };
  return {
    // In a config's text, `{file:...}` and `{env:...}` are replaced, which must not happen in a target's.
    files: {
      ...NOTHING_TO_INSTALL,
      ...(session.hasLogin && loginGuard(session, rules, keys)),
      ...(hasOwnShell && { [SHELL]: shellScript(keys, guardCommand(session, rules, "shell"), override, sandbox) }),
      ".config/opencode/opencode.json": JSON.stringify(config).replace(/\{(?=(file|env):)/g, "\\u007b"),
    },
    startupFiles: STARTUP_FILES,
    env: {
      ...QUIET,
      ...env,
      OPENCODE_ENABLE_EXA: rules.includes("WebSearch") ? "1" : undefined,
      OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...provision.lists, provider: provision.providers(relay) }),
      OPENCODE_DISABLE_MODELS_FETCH: isStated ? "1" : undefined,
    },
    stream,
    launch(text, invoked) {
      stream.startTurn();
      const args = [
        "--dir",
        sandbox.workspace,
        ...(session.effort ? ["--variant", session.effort] : []),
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

/** The last rule that matches decides. `edit` governs every tool that writes. */
function permissionsOf(rules: string[]): JsonObject {
  const tools = nativeTools(OPENCODE_TOOLS, rules).map((tool) =>
    tool === "write" || tool === "apply_patch" ? "edit" : tool,
  );
  const allowing = (names: string[]): JsonObject => ({
    "*": "deny",
    ...Object.fromEntries(names.map((name) => [name, "allow"])),
  });
  const patterns = rules.flatMap((rule) => /^Bash\((.*)\)$/s.exec(rule)?.[1]?.replace(/:\*$/, " *") ?? []);
  const commands = !rules.includes("Bash") && patterns;
  return { ...allowing([...tools, "external_directory", "doom_loop"]), ...(commands && { bash: allowing(commands) }) };
}

/** OpenCode has no hook that is a command, so its shell drops the keys, and asks whether each command is allowed or scripted. */
function shellScript(
  keys: string[],
  guard: string | undefined,
  override: string | undefined,
  sandbox: Sandbox,
): string {
  const [shell = ""] = shellArgv("", sandbox.trustedVariables).map(shellWord);
  const guarding = guard ? `refusal=$(${guard} "$@")\n[ -n "$refusal" ] && { echo "$refusal"; exit 126; }\n` : "";
  const asking = override ? `swapped=$(${override} "$@")\n[ -n "$swapped" ] && exec ${shell} -c "$swapped"\n` : "";
  return `#!/bin/sh\n${unsetLine(keys, sandbox)}${guarding}${asking}exec ${shell} "$@"\n`;
}
