import { join } from "node:path";
import { stringify } from "smol-toml";
import { COMMON_TOOLS } from "../../core/event.js";
import { slug } from "../../core/text.js";
import { INSTALLED } from "../../core/world.js";
import type { OfferedServer } from "../../mcp/access.js";
import { plainServerName, serverSettings } from "../../mcp/access.js";
import { isDirectory } from "../../system/files.js";
import { findProgram } from "../../system/programs.js";
import { argumentsAfter, type Product } from "../agent.js";
import { type Definition, markdownWith, ofKind, ownTools } from "../definition.js";
import { guardCommand } from "../guard.js";
import { headlessAdapter } from "../headless/adapter.js";
import type { Driver, Session } from "../headless/driver.js";
import { nativeTools } from "../headless/tools.js";
import { linkHookCommand } from "../login/links.js";
import { overrideCommand } from "../overrides.js";
import { locate } from "../program.js";
import { asModelGotIt, repliesSince } from "./chats.js";
import { type Account, dotenvAsLogin, findAccount, VARIABLES } from "./login.js";
import { geminiFolder } from "./settings.js";
import { KEY_FIX, loginFiles } from "./stored-login.js";
import { GEMINI_TOOLS, GeminiStream } from "./stream.js";
import { hiddenFaults, telemetryVariables } from "./telemetry.js";
import { whyMisconfigured } from "./workspace-settings.js";

const GEMINI: Product = {
  title: "Gemini CLI",
  install: "npm install -g @google/gemini-cli",
  login: 'Run "gemini" and sign in, or set GEMINI_API_KEY',
  tested: "0.72.0",
};

/** Otherwise it starts a second Node, for a larger heap. */
const ONE_PROCESS = { GEMINI_CLI_NO_RELAUNCH: "true" };

/** The user's own Gemini CLI. */
export const geminiAdapter = headlessAdapter({
  product: GEMINI,
  variables: VARIABLES,
  keyFix: KEY_FIX,
  loginFiles,
  isInstalled: (env) => findProgram("gemini", env) !== undefined,
  tools: { usual: [...COMMON_TOOLS, "WebFetch", "WebSearch"] },
  scriptedTools: "all",
  unseen: {
    tools: { AskUserQuestion: "Gemini CLI has no question tool when it runs headless" },
    after: { Task: "Gemini CLI does not report a subagent's calls" },
  },
  whyNot: ({ kind }) =>
    kind === "hook" ? "Gemini CLI does not run hooks that are written for Claude Code or Cursor" : undefined,

  async setUp(setting) {
    const { path, version, notes } = await locate("gemini", GEMINI, setting, ONE_PROCESS);
    const account = findAccount(setting.env, setting.root);
    const { login, dotenv, choices, connection } = account;
    const model = setting.model ?? account.model;
    return {
      command: [
        path,
        "--output-format",
        "stream-json",
        "--approval-mode",
        "yolo",
        ...(model ? ["--model", model] : []),
      ],
      version,
      model,
      login,
      notes,
      needs: { programs: [path], hidden: [geminiFolder(setting.env)] },
      loginFiles: dotenv ? [dotenvAsLogin(dotenv)] : [],
      choices,
      connection,
      drive: (session, rules) => drive(account, session, rules),
    };
  },
});

function drive({ authType: selectedType, given, choices }: Account, session: Session, rules: string[]): Driver {
  const { sandbox, definitions, absent, allowedTools } = session;
  const servers = session.mcp?.servers ?? [];
  const commands = [
    guardCommand(session, rules, "gemini", GEMINI_TOOLS),
    overrideCommand(session, "gemini", GEMINI_TOOLS),
    linkHookCommand(sandbox, session.hasLogin),
  ];
  const hooks = commands.flatMap((command) => (command ? { type: "command", command } : []));
  const stream = new GeminiStream();
  const completed = asModelGotIt(session);
  let reportedAt = 0;
  const settings = {
    ...choices,
    security: { auth: { selectedType } },
    privacy: { usageStatisticsEnabled: false },
    // Its own default retries for four minutes.
    general: { enableAutoUpdate: false, maxAttempts: 3 },
    // It would read a parent folder's `.env`, and its instructions up to the nearest repository.
    advanced: { ignoreLocalEnv: true },
    // Its file tools reach only the folders that it is given.
    context: {
      memoryBoundaryMarkers: [],
      includeDirectories: [join(sandbox.workspace, INSTALLED)].filter(isDirectory),
    },
    mcpServers: serverSettings(servers, { trust: true }),
    hooks: hooks.length > 0 ? { BeforeTool: [{ hooks }] } : undefined,
    skills: { disabled: absent ? [absent] : [] },
  };
  // Or it would start those of a workspace's own settings too. An empty list allows all.
  const serverNames = servers.length > 0 ? Object.keys(settings.mcpServers) : ["none-offered"];
  const allowedServers = `--allowed-mcp-server-names=${serverNames.join(",")}`;
  return {
    files: {
      ".gemini/settings.json": JSON.stringify(settings),
      ...(allowedTools && { ".gemini/policies/tools.toml": policyOf(rules, servers) }),
      ...Object.fromEntries(
        // One of its own, such as `/init`, would win over the plain name.
        ofKind("command", definitions).flatMap((each) =>
          ["", "project/"].map((folder) => [`.gemini/commands/${folder}${each.name}.toml`, commandFile(each)]),
        ),
      ),
      // A project's subagents would each have to be acknowledged first.
      ...Object.fromEntries(
        ofKind("agent", definitions).map((each) => [
          `.gemini/agents/${slug(each.name)}.md`,
          subagentFile(each, servers),
        ]),
      ),
    },
    // A subagent may bring servers, and a workspace's own is loaded once it is acknowledged.
    startupFiles: ["settings.json", "agents", "acknowledgments", "extensions"].map((name) => `.gemini/${name}`),
    env: {
      ...given,
      ...ONE_PROCESS,
      ...telemetryVariables(sandbox),
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      NO_BROWSER: "true",
    },
    stream,
    whyNotStart: (env) => whyMisconfigured(session, { selectedType, hasHooks: hooks.length > 0, serverNames, env }),
    complete: async (event) => (event.type === "tool_result" && !event.is_error ? completed(event) : event),
    afterwards() {
      if (stream.hasReported) reportedAt = Date.now();
      return hiddenFaults(sandbox);
    },
    unreported: () => repliesSince(reportedAt, sandbox),
    launch(text, invoked) {
      stream.hasReported = false;
      const args = [allowedServers, ...(stream.sessionId ? ["--resume", stream.sessionId] : [])];
      if (!invoked) return { args, input: text };
      const rest = argumentsAfter(invoked.name, text);
      if (invoked.kind === "command") return { args, input: `/project:${invoked.name} ${rest}`, expands: true };
      return { args, input: `Activate the ${invoked.statedName} skill, then follow it.\n\n${rest}` };
    },
  };
}

/** A denial beats `yolo`, and hides the tool. A subagent ends its work with `complete_task`. */
function policyOf(rules: string[], servers: OfferedServer[]): string {
  const allow = { decision: "allow", priority: 200 };
  return stringify({
    rule: [
      { toolName: "*", decision: "deny", priority: 100 },
      { toolName: [...nativeTools(GEMINI_TOOLS, rules), "complete_task"], ...allow },
      ...servers.map(({ name }) => ({ toolName: "*", mcpName: plainServerName(name), ...allow })),
    ],
  });
}

function commandFile({ description, body }: Definition): string {
  const prompt = body.replaceAll("$ARGUMENTS", "{{args}}").replace(/!`([^`\n]+)`/g, "!{$1}");
  return stringify({ description, prompt });
}

function subagentFile(subagent: Definition, servers: OfferedServer[]): string {
  const { name, statedName, description, body } = subagent;
  const own = ownTools(subagent, servers, (server, tool) => `mcp_${server}_${tool}`);
  const served = own?.filter((tool) => tool.startsWith("mcp_")) ?? [];
  const tools = own && [...nativeTools(GEMINI_TOOLS, own).filter((tool) => tool !== "invoke_agent"), ...served];
  return markdownWith({ name: statedName, description: description || name, tools }, body);
}
