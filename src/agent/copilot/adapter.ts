import { join } from "node:path";
import type { EventOf } from "../../core/event.js";
import { COMMON_TOOLS } from "../../core/event.js";
import { asNumber, asObject, asString, asStrings, type JsonObject, tryParseJson } from "../../core/json.js";
import { MiB } from "../../core/limits.js";
import { memo } from "../../core/memo.js";
import { slug } from "../../core/text.js";
import type { Usage } from "../../core/usage.js";
import { RunningTotal } from "../../core/usage.js";
import { plainServerName, serverSettings } from "../../mcp/access.js";
import { GUARD_FOLDER } from "../../sandbox/confinement.js";
import { readInside } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import type { Environment } from "../../system/process.js";
import { findProgram, pickVariables } from "../../system/programs.js";
import { proxyOf } from "../../system/proxy.js";
import { readJsonObject } from "../../system/settings.js";
import { argumentsAfter, type Product } from "../agent.js";
import { toolOf } from "../allowed-tools.js";
import { withCommandHook } from "../command-hook.js";
import { commandsAsSkills, markdownWith, ofKind, ownTools, portableHooks } from "../definition.js";
import { guardCommand } from "../guard.js";
import { headlessAdapter } from "../headless/adapter.js";
import type { Driver, Session } from "../headless/driver.js";
import { findLogin, type Login, userFolder } from "../headless/login.js";
import { nativeTools } from "../headless/tools.js";
import { linkHookCommand } from "../login/links.js";
import { withheldKeys } from "../login/shells.js";
import { withOverrideHook } from "../overrides.js";
import { locate } from "../program.js";
import { prefersStoredLogin } from "./codespaces.js";
import { gitHubEndpoints, gitHubProvider, HOSTS, relayVariables, TOKENS, tokenVariable } from "./github.js";
import {
  copilotFolder,
  listedProvider,
  PROVIDER_KEYS,
  PROVIDER_MODEL,
  PROVIDER_VARIABLES,
  providerLogin,
  providersFile,
} from "./provider.js";
import { cutReplies } from "./session.js";
import { COPILOT_TOOLS, CopilotStream } from "./stream.js";

const COPILOT: Product = {
  title: "Copilot CLI",
  install: "npm install -g @github/copilot",
  login:
    'Set COPILOT_GITHUB_TOKEN, as to what "gh auth token" prints, and not to a classic token: a trial cannot reach a keyring, where "copilot login" may have put it',
  tested: "1.0.102",
};

/** The tools that go with one of ours, for following a command or a subagent that runs in the background. */
const HELPERS: Record<string, string[]> = {
  Bash: ["read_bash", "stop_bash", "list_bash"],
  Task: ["read_agent", "list_agents", "write_agent"],
};
/** After ten minutes it would give up on work in the background, and end well with a reply that still waits for it. */
const WAITS_FOR_ALL = { COPILOT_TASK_WAIT_TIMEOUT_SECONDS: String(7 * 24 * 3600) };
const HOOKS_PLUGIN = `${GUARD_FOLDER}/hooks-plugin`;
const STARTUP_FILES = ["settings.json", "mcp-config.json", "lsp-config.json", "hooks", "extensions", "agents"];
const CACHE = process.platform === "darwin" ? "Library/Caches" : ".cache";

/** The user's own GitHub Copilot CLI. */
export const copilotAdapter = headlessAdapter({
  product: COPILOT,
  variables: [...TOKENS, ...PROVIDER_VARIABLES, "COPILOT_MODEL", "COPILOT_OFFLINE"],
  keyFix: 'Set COPILOT_GITHUB_TOKEN, as to what "gh auth token" prints',
  loginFiles: (env) => [{ path: join(copilotFolder(env), "config.json") }, { path: providersFile(env) }],
  isInstalled: (env) => findProgram("copilot", env) !== undefined,
  tools: { usual: [...COMMON_TOOLS, "WebFetch"] },
  scriptedTools: "all",
  efforts: ["none", "minimal", "low", "medium", "high", "xhigh", "max"],
  unseen: { tools: { AskUserQuestion: "Copilot CLI has no question tool when it runs headless" } },
  whyNot({ kind, isModelInvocable, protocol }) {
    if (kind === "skill" && !isModelInvocable)
      return "Copilot CLI cannot load a skill with disable-model-invocation when it runs headless";
    return protocol === "cursor" ? "Copilot CLI does not run hooks that are written for Cursor" : undefined;
  },

  async setUp(setting) {
    // It unpacks 235 MB on its first start. That happens here, in its own cache, which trials then only read.
    const caches = userFolder(setting.env.XDG_CACHE_HOME, CACHE);
    const cache = join(caches, "copilot");
    const cached = { COPILOT_AUTO_UPDATE: "false", COPILOT_CACHE_HOME: cache, XDG_CACHE_HOME: caches };
    const { path, version, notes } = await locate("copilot", COPILOT, setting, cached);
    const folder = copilotFolder(setting.env);
    const own = readJsonObject(join(folder, "settings.json"));
    const model = setting.model ?? (setting.env.COPILOT_MODEL || asString(own.model)) ?? null;
    const listed = setting.env.COPILOT_PROVIDER_BASE_URL ? undefined : listedProvider(model, setting.env);
    const proxy = !proxyOf(setting.env, true) && asString(own.proxyUrl);
    const connection = proxy ? { HTTPS_PROXY: proxy, HTTP_PROXY: proxy } : {};
    const env: Environment = { ...setting.env, ...listed, ...connection };
    const ownProvider = env.COPILOT_PROVIDER_BASE_URL;
    // It passes over a model of yours that GitHub no longer offers, but stops at one that its flag names.
    const mayFallBack = !ownProvider && setting.model === null;
    const choices = { effortLevel: own.effortLevel, ...(mayFallBack && { model: own.model }) };
    // A GitHub token that is not its login would only give the trial the run of your repositories.
    const hasNoUse = ownProvider || (await prefersStoredLogin(path, { ...setting, env }, cached));
    const token = hasNoUse ? undefined : tokenVariable(env);
    const unused = Object.fromEntries(TOKENS.filter((name) => name !== token).map((name) => [name, undefined]));
    const gitHub = { ...env, COPILOT_API_URL: asString(own.copilotUrl) || env.COPILOT_API_URL || undefined };
    const given = {
      ...unused,
      // Unlike the saved model, this outranks a workspace's settings.
      ...(mayFallBack && model && { COPILOT_MODEL: model }),
      ...pickVariables(gitHub, [...HOSTS, "COPILOT_API_URL"]),
      // Those of the shell that the file's provider lacks are unset.
      ...Object.fromEntries(PROVIDER_VARIABLES.map((name) => [name, env[name]])),
    };
    return {
      command: [
        path,
        "--output-format",
        "json",
        "--disable-client-telemetry",
        "--allow-all-paths",
        "--allow-all-urls",
        ...(model && !mayFallBack ? ["--model", listed?.COPILOT_PROVIDER_MODEL_ID ?? model] : []),
      ],
      version,
      model,
      mayFallBack,
      login: ownProvider ? providerLogin(ownProvider, env) : gitHubLogin(token, gitHub, folder),
      notes,
      connection,
      needs: {
        programs: [path],
        readable: [cache],
        hidden: [folder, providersFile(env)],
        endpoints: ownProvider ? [] : gitHubEndpoints(gitHub),
      },
      choices: { ...choices, ...pickVariables(env, PROVIDER_MODEL) },
      drive: (session, rules, relay) => ({
        ...drive(
          { ...given, ...(relay && token && relayVariables(relay.url, env[token] ?? "")) },
          choices,
          session,
          rules,
        ),
        links: { [`${CACHE}/copilot`]: cache },
      }),
    };
  },
});

/** `token` is the variable that holds one, if any does. */
function gitHubLogin(token: string | undefined, env: Environment, folder: string): Login {
  const login = findLogin(COPILOT.title, env, asStrings([token]), {
    ".copilot/config.json": join(folder, "config.json"),
  });
  if (token) return { ...login, provider: gitHubProvider(token, env) };
  if (!login.isFound) return login;
  // It writes that file on its first start, and a token there only where it finds no keyring.
  return { ...login, isFound: null, isReadOnly: true, billing: `${login.billing}, if its config.json holds one` };
}

function drive(env: Environment, choices: JsonObject, session: Session, rules: string[]): Driver {
  const { sandbox, definitions, absent, allowedTools } = session;
  const servers = session.mcp?.servers ?? [];
  const served = servers.flatMap(({ name, tools }) => tools.map((tool) => `${plainServerName(name)}-${tool.name}`));
  const stream = new CopilotStream();
  const usage = new UsageFile(sandbox);
  let hooks = withOverrideHook(portableHooks(definitions, sandbox.workspace), session, COPILOT_TOOLS);
  const tools = [...nativeTools(COPILOT_TOOLS, rules), ...rules.flatMap((rule) => HELPERS[toolOf(rule)] ?? [])];
  const guard = guardCommand(session, rules, "claude", COPILOT_TOOLS);
  hooks = withCommandHook(hooks, "PreToolUse", guard);
  if (guard) hooks = withCommandHook(hooks, "PreToolUse", linkHookCommand(sandbox, session.hasLogin));
  const keys = withheldKeys([...TOKENS, ...PROVIDER_KEYS], sandbox);
  // The flag for all its own servers would also switch off one of ours that has such a name.
  const hasGitHub = servers.some(({ name }) => plainServerName(name) === "github-mcp-server");
  const args = [
    hasGitHub ? "--disable-mcp-server=githubiq" : "--disable-builtin-mcps",
    ...(keys.length > 0 ? [`--secret-env-vars=${keys.join(",")}`] : []),
    // An empty list would offer every tool.
    ...(allowedTools ? [`--available-tools=${[...tools, ...served].join(",") || "none"}`] : []),
    ...(servers.length > 0
      ? [
          `--additional-mcp-config=${JSON.stringify({ mcpServers: serverSettings(servers, { type: "stdio", tools: ["*"] }) })}`,
        ]
      : []),
    "--allow-all-tools",
    ...["--usage-output-file", usage.path],
    ...(session.effort ? ["--reasoning-effort", session.effort] : []),
    ...(Object.keys(hooks).length > 0 ? ["--plugin-dir", join(sandbox.home, HOOKS_PLUGIN)] : []),
  ];
  const files = [
    // It treats a command as a skill.
    ...commandsAsSkills(definitions, ".copilot/skills"),
    ...ofKind("agent", definitions).map((each) => [
      `.copilot/agents/${slug(each.statedName)}.agent.md`,
      markdownWith(
        {
          name: each.statedName,
          description: each.description || each.name,
          tools: ownTools(each, servers, (server, tool) => `${server}/${tool}`)?.map(toolOf),
        },
        each.body,
      ),
    ]),
  ];
  return {
    files: {
      // Without `bashEnv`, its commands would not read the file that drops the keys.
      ".copilot/settings.json": JSON.stringify({ ...choices, bashEnv: true, disabledSkills: absent ? [absent] : [] }),
      // It reads hooks in Claude Code's protocol from a plugin.
      [`${HOOKS_PLUGIN}/.claude-plugin/plugin.json`]: JSON.stringify({ name: "hooks" }),
      [`${HOOKS_PLUGIN}/hooks/hooks.json`]: JSON.stringify({ hooks }),
      ...Object.fromEntries(files),
    },
    startupFiles: STARTUP_FILES.map((name) => `.copilot/${name}`),
    // The file that holds the user's login also lists their plugins.
    env: { ...env, ...WAITS_FOR_ALL, COPILOT_PLUGIN_DIR_ONLY: "true", COPILOT_AUTO_UPDATE: "false" },
    stream,
    launch: (text, invoked) => ({
      args: [...args, ...(stream.sessionId ? [`--resume=${stream.sessionId}`] : [])],
      input: invoked ? `Use the /${invoked.statedName} skill.\n\n${argumentsAfter(invoked.name, text)}` : text,
    }),
    async *afterwards() {
      yield* usage.news();
      yield* cutReplies(sandbox, stream.sessionId);
    },
    unreported: () => usage.news(),
  };
}

/** Its totals cover every model and subagent, and are cumulative. */
class UsageFile {
  readonly path: string;
  readonly #sandbox: Sandbox;
  /** By model. */
  readonly #spent = new Map<string | undefined, RunningTotal>();

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
    this.path = join(sandbox.home, ".copilot/usage.json");
  }

  async *news(): AsyncGenerator<EventOf<"usage">> {
    let text = "";
    for await (const chunk of readInside(this.#sandbox, this.path)) if (text.length < MiB) text += chunk;
    const usages = Object.entries(asObject(asObject(tryParseJson(text)).modelMetrics)).map(
      ([model, metrics]): Usage => {
        const usage = asObject(asObject(metrics).usage);
        return {
          input_tokens: asNumber(usage.inputTokens) ?? 0,
          output_tokens: asNumber(usage.outputTokens) ?? 0,
          cost_usd: null,
          cached_tokens: asNumber(usage.cacheReadTokens),
          cache_write_tokens: asNumber(usage.cacheWriteTokens),
          reasoning_tokens: asNumber(usage.reasoningTokens),
          model,
        };
      },
    );
    for (const total of usages)
      yield { type: "usage", ...memo(this.#spent, total.model, () => new RunningTotal()).advanceTo(total) };
  }
}
