import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import type { AgentEvent } from "../../core/event.js";
import { asObject, asString, type JsonObject, tryParseJson } from "../../core/json.js";
import { slug } from "../../core/text.js";
import { serverSettings } from "../../mcp/access.js";
import type { Image } from "../../model/model.js";
import { furnishHome, readInside } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { splitLines } from "../../system/lines.js";
import type { Environment } from "../../system/process.js";
import { argumentsAfter, type ConversationOptions } from "../agent.js";
import { isWhole, refusalOf } from "../allowed-tools.js";
import { withCommandHook } from "../command-hook.js";
import { commandsAsSkills, fullName, ofKind, portableHooks } from "../definition.js";
import { guardCommand, REFUSALS } from "../guard.js";
import type { Driver, Session } from "../headless/driver.js";
import { linkHookCommand } from "../login/links.js";
import { withheldKeys } from "../login/shells.js";
import { withOverrideHook } from "../overrides.js";
import { CONFIG, whyRedirected } from "./edited-config.js";
import { Rollouts } from "./rollout.js";
import { CodexStream } from "./stream.js";

const HOOKS = ".codex/hooks.json";

export interface CodexSettings {
  /** The model and its provider, as keys of `config.toml`. */
  config: JsonObject;
  env: Environment;
  /** The variables that its shell must not see. */
  secrets: string[];
  showsDescriptions: boolean;
}

export function drive(settings: CodexSettings, session: Session, rules: string[]): Driver {
  const { sandbox, definitions } = session;
  const isJudging = rules.length === 0;
  let hooks = withOverrideHook(portableHooks(definitions, sandbox.workspace), session);
  hooks = withCommandHook(hooks, "PreToolUse", guardCommand(session, rules, "codex"), "^(Bash|apply_patch)$");
  if (!isJudging) hooks = withCommandHook(hooks, "PostToolUse", linkHookCommand(sandbox, session.hasLogin));
  const subagents = ofKind("agent", definitions).map(({ name, statedName, description, body }) => [
    `.codex/agents/${slug(name)}.toml`,
    stringify({ name: statedName, description: description || name, developer_instructions: body }),
  ]);
  const args = [
    ...["exec", "--json", "--skip-git-repo-check"],
    // Its own sandbox cannot be nested in ours, and would keep it out of `.git`.
    ...["--sandbox", isJudging ? "read-only" : "danger-full-access"],
    // Nobody is there to review a hook, and these are the ones that the user asked to test.
    ...(Object.keys(hooks).length > 0 ? ["--dangerously-bypass-hook-trust"] : []),
  ];
  const [stream, rollouts] = [new CodexStream(), new Rollouts(session)];
  return {
    files: {
      [CONFIG]: stringify(configOf(settings, session, rules)),
      [HOOKS]: JSON.stringify({ hooks }),
      ...Object.fromEntries(subagents),
      ...Object.fromEntries(commandsAsSkills(definitions, ".codex/skills")),
    },
    startupFiles: [CONFIG, HOOKS, ".codex/.env", ".codex/agents"],
    env: { ...settings.env, CODEX_HOME: join(sandbox.home, ".codex") },
    stream,
    whyNotStart: () => whyRedirected(sandbox, settings.config),
    launch: (text, invoked, images = []) => ({
      args: [...args, ...attach(images, sandbox), ...(stream.sessionId ? ["resume", stream.sessionId] : []), "-"],
      input: invoked ? `$${fullName(invoked)}  ${argumentsAfter(invoked.name, text)}` : text,
    }),
    async complete(event) {
      if (event.type !== "tool_call") return event;
      if (event.tool === "Task") return { ...event, input: { subagent_type: await rollouts.adopt(event.id) } };
      if (!stream.sessionId || (event.tool !== "Write" && event.tool !== "Edit")) return event;
      return { ...event, input: (await rollouts.inputOf(stream.sessionId, event)) ?? event.input };
    },
    async *unreported() {
      yield* rollouts.unreportedOfSubagents();
      const total = await rollouts.totalOf(stream.sessionId);
      if (total) yield stream.spentUpTo(total);
    },
    unseen: () => rollouts.unseen(offersTerminal(rules)),
    async *afterwards() {
      yield* refusals(sandbox);
      yield* rollouts.news(stream.sessionId);
    },
  };
}

/** No hook is asked about what the model types into a terminal, so a case's patterns for commands could not refuse that. */
function offersTerminal(rules: string[]): boolean {
  return isWhole(rules, "Bash");
}

/** Codex takes pictures as files. With `=`, the flag does not swallow the words after it. */
function attach(images: Image[], { workspace }: Sandbox): string[] {
  return images.map(({ mediaType, data }, index) => {
    const name = `picture-${index + 1}.${mediaType.slice("image/".length)}`;
    writeFileSync(join(workspace, name), data, "base64");
    return `--image=${name}`;
  });
}

function configOf(
  settings: CodexSettings,
  { absent, allowedTools, mcp, sandbox, effort }: ConversationOptions,
  rules: string[],
): JsonObject {
  const hasTools = rules.length > 0;
  return {
    ...settings.config,
    ...(effort && { model_reasoning_effort: effort }),
    approval_policy: "never",
    check_for_update_on_startup: false,
    // No search of parent folders for skills and instructions.
    project_root_markers: [],
    // It names the private folder, which would keep a provider from caching a judge's prompt.
    ...(!hasTools && { include_environment_context: false }),
    // A login shell would reset PATH.
    allow_login_shell: false,
    ...(allowedTools && { web_search: rules.includes("WebSearch") ? "live" : "disabled" }),
    mcp_servers: serverSettings(mcp?.servers ?? [], { default_tools_approval_mode: "approve", required: true }),
    analytics: { enabled: false },
    agents: { enabled: rules.includes("Task") },
    shell_environment_policy: { exclude: withheldKeys(settings.secrets, sandbox) },
    skills: { bundled: { enabled: hasTools }, config: absent ? [{ name: absent, enabled: false }] : [] },
    features: {
      // A snapshot of the shell would export the excluded variables again.
      shell_snapshot: false,
      plugins: false,
      apps: false,
      // A goal promises the model further turns, which `codex exec` does not give.
      goals: false,
      unified_exec_tty: offersTerminal(rules),
      unbounded_connection_retries: false,
      omit_skill_descriptions: !settings.showsDescriptions,
      shell_tool: hasTools,
      view_image: hasTools,
    },
  };
}

/** A call that the guard refused is in no stream. */
async function* refusals(sandbox: Sandbox): AsyncGenerator<AgentEvent> {
  for await (const line of splitLines(readInside(sandbox, join(sandbox.home, REFUSALS)))) {
    const call = asObject(tryParseJson(line.text));
    const [id, tool] = [asString(call.id) ?? "", asString(call.tool) ?? ""];
    yield { type: "tool_call", id, tool, input: asObject(call.input) };
    yield { type: "denied", tool };
    yield { type: "tool_result", id, output: refusalOf(tool), is_error: true };
  }
  furnishHome(sandbox, { [REFUSALS]: "" });
}
