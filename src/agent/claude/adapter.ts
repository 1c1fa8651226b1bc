import { join } from "node:path";
import { asObject, asString, asStrings, extractJson, tryParseJson } from "../../core/json.js";
import { isRealKey } from "../../core/secret-parts.js";
import { oneLine } from "../../core/text.js";
import type { Usage } from "../../core/usage.js";
import { sumUsage, UNKNOWN_USAGE } from "../../core/usage.js";
import { PROXY_VARIABLES } from "../../sandbox/environment.js";
import { furnishHome } from "../../sandbox/home.js";
import type { Child, Environment } from "../../system/process.js";
import { findProgram, pickVariables } from "../../system/programs.js";
import type { Adapter, ModelAnswer, Product } from "../agent.js";
import { closeGracefully, messagesOf } from "../child.js";
import { inspect } from "../inspect.js";
import { loginReaders } from "../login/readers.js";
import { routeTo } from "../login/route.js";
import { TokenKeeper } from "../login/token-keeper.js";
import { locate } from "../program.js";
import { settingsAsker } from "./ask-settings.js";
import { effortsUnder, modelChoices } from "./choices.js";
import { converse } from "./conversation.js";
import { launcherOf, QUICK_START, QUIET } from "./launch.js";
import { CLAUDE_VARIABLES, findLogin, loginFiles, settingsAsLogin } from "./login.js";
import { readManaged } from "./managed.js";
import { onceRenewed, renewed, withFix } from "./renewal.js";
import { configFolder, readSettings } from "./settings.js";
import { ClaudeStream, LOGIN_FIX } from "./stream.js";

const CLAUDE: Product = {
  title: "Claude Code",
  install: "npm install -g @anthropic-ai/claude-code",
  login: LOGIN_FIX,
  tested: "2.1.358",
};

/** It calls no model, and refreshes a token that is about to run out. */
const REFRESH = ["-p", "--setting-sources=", "--strict-mcp-config", "--no-session-persistence", "/cost"];

/** The list stops near 30,000 characters, or 8,000, and its bundled skills take about 6,500 of them. */
const LISTING = {
  description: 1536,
  waitsForPaths: true,
  total: [
    { room: 23_500, on: "any model" },
    { room: 1500, on: "a model with a 200k context" },
  ],
};

/** The user's own Claude Code CLI. */
export const claudeAdapter: Adapter = {
  product: CLAUDE,
  variables: CLAUDE_VARIABLES,
  loginFiles,
  isInstalled: (env) => findProgram("claude", env) !== undefined,

  async prepare(setting) {
    const { name, env, root } = setting;
    const { path: program, version, notes } = await locate("claude", CLAUDE, setting, QUIET);
    const isLoggedIn = async (variables: Environment): Promise<boolean> => {
      const status = await inspect(setting, [program, "auth", "status"], { ...QUIET, ...variables });
      return asObject(tryParseJson(status.stdout)).loggedIn === true;
    };
    const askSettings = settingsAsker(program, setting);
    const settings = readSettings(env, root, await readManaged(askSettings));
    const login = await findLogin(settings, root, isLoggedIn);
    const route = await routeTo(login.provider, settings.env);
    const model = setting.model ?? (settings.env.ANTHROPIC_MODEL || asString(settings.values.model) || null);
    const choices = await modelChoices(settings, model, askSettings);
    const keeper =
      login.readOnlyFile === undefined
        ? undefined
        : new TokenKeeper(login.readOnlyFile, () =>
            inspect(setting, [program, ...REFRESH], { ...QUIET, ...login.env }),
          );
    const { launch, holdsLogin, adaptPrograms, guarding } = launcherOf({
      program,
      model,
      login,
      route,
      settings,
      choices,
    });
    const stated = Object.entries(login.env).flatMap(([variable, url]) => (variable.endsWith("_BASE_URL") ? url : []));
    const hidden = login.readOnlyFile ? login.needs.hidden : [configFolder(env)];
    const addresses = asStrings([login.provider?.url, ...stated, ...(login.needs.endpoints ?? [])]);
    const endpoints = asStrings([route?.url, ...addresses]);
    const needs = { ...login.needs, programs: [program], loginReaders: loginReaders(program), hidden, endpoints };

    return {
      profile: {
        name,
        model,
        version,
        billing: login.billing,
        notes: [...notes, ...settings.notes],
        loginNote: login.note,
        keyFix: login.keyFix,
        keyVariables: login.secrets.filter((key) => isRealKey(env[key])),
        choices: { ...choices, addresses },
        needs,
        reportsActivation: true,
        reportsCost: true,
        efforts: effortsUnder(settings.managed),
        takesInstructions: true,
        listing: LISTING,
        loadsPlugins: true,
        listsServersAtStart: true,
        heedsUserInvocable: true,
        seesImages: true,
        scriptedTools: "all",
        unseen: { tools: {}, after: { Workflow: "Claude Code does not report the calls of a workflow's agents" } },
      },
      loginFiles: [settingsAsLogin(settings), ...(login.files ?? [])],
      isLoggedIn: async () => login.key !== undefined || isLoggedIn(login.env),
      whyNot: ({ protocol }) =>
        protocol === "cursor" ? "Claude Code does not run hooks that are written for Cursor" : undefined,
      // A plugin is loaded whole, and a workspace's hooks are given as settings.
      place: ({ kind, name, plugin }) =>
        plugin || kind === "hook" ? undefined : `.claude/${kind}s/${name}${kind === "skill" ? "" : ".md"}`,
      proxies: pickVariables(login.env, PROXY_VARIABLES),
      holdsLogin,
      adaptPrograms,
      open(session) {
        const lazy = onceRenewed(login, session.signal, (fresh) =>
          converse((sandbox, args, given, own) => launch(sandbox, args, given, { ...own, ...fresh }), version, session),
        );
        const conversation = guarding(session, lazy);
        return keeper ? { ...conversation, send: (turn) => keeper.during(conversation.send(turn)) } : conversation;
      },
      async ask({ system, prompt, images = [], schema }, sandbox) {
        const fresh = await renewed(login);
        if (!("env" in fresh))
          return { fault: fresh.kind, message: withFix(fresh.message, login), usage: UNKNOWN_USAGE };
        const bare = ["--tools", "", "--setting-sources", "", "--input-format", "stream-json"];
        // No line break can be passed to a `.cmd` file on Windows.
        furnishHome(sandbox, { "system.txt": system });
        const question = [
          "--system-prompt-file",
          join(sandbox.home, "system.txt"),
          "--json-schema",
          JSON.stringify(schema),
        ];
        const { child } = launch(
          sandbox,
          [...bare, ...question],
          {},
          login.key === "ANTHROPIC_API_KEY" ? QUICK_START : fresh.env,
        );
        const pictures = images.map(({ mediaType, data }) => ({
          type: "image",
          source: { type: "base64", media_type: mediaType, data },
        }));
        const content = [{ type: "text", text: prompt }, ...pictures];
        child.write(`${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`);
        child.closeInput();
        const answer = await readAnswer(child);
        return "fault" in answer ? { ...answer, message: withFix(answer.message, login) } : answer;
      },
    };
  },
};

async function readAnswer(child: Child): Promise<ModelAnswer> {
  const stream = new ClaudeStream();
  const messages = messagesOf(child);
  const spent: Usage[] = [];
  for (let next = await messages.next(); !next.done; next = await messages.next()) {
    const message = next.value;
    for (const event of stream.read(message)) {
      if (event.type === "usage") spent.push(event);
      if (event.type === "error") return { fault: event.kind, message: event.message, usage: sumUsage(spent) };
    }
    if (message.type !== "result") continue;
    await closeGracefully(child, messages);
    const said = asString(message.result) ?? "";
    return { value: message.structured_output ?? extractJson(said) ?? said, usage: sumUsage(spent) };
  }
  const { code, stderr } = await child.exited;
  return { fault: "other", message: `Claude Code exited with ${code}: ${oneLine(stderr)}`, usage: sumUsage(spent) };
}
