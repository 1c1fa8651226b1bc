import { dirname, join } from "node:path";
import type { AgentEvent, EventOf } from "../../core/event.js";
import { asArray, asObject, asString, type JsonObject } from "../../core/json.js";
import { mcpToolName } from "../../core/mcp.js";
import { isUserInvocable } from "../../core/target.js";
import { oneLine } from "../../core/text.js";
import { serverSettings } from "../../mcp/access.js";
import { furnishHome } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { lineage, toPosix } from "../../system/paths.js";
import type { Child, Environment } from "../../system/process.js";
import { argumentsAfter, type Conversation, type ConversationOptions, rulesOf, withSlashCommand } from "../agent.js";
import { allowsCall, coversTool, refusalOf, toolOf } from "../allowed-tools.js";
import { closeGracefully, messagesOf } from "../child.js";
import { type Definition, delegation } from "../definition.js";
import { withOverrideHook } from "../overrides.js";
import { NO_OWN_EFFORT } from "./choices.js";
import { ClaudeStream, toolName } from "./stream.js";
import { OpenWork, REPORTS_IDLING } from "./work.js";
import type { Overruling } from "./workspace-settings.js";

const INSTRUCTIONS = ".instructions.md";
const INTERRUPT_WAIT_MS = 3000;
/** Usual tools that it would ask about. A command in a skill's text cannot ask. */
const UNASKED = ["Bash", "Read", "Write", "Edit", "WebFetch", "WebSearch"];

/** Starts Claude Code in a sandbox with the given arguments, settings and variables. */
export type Launcher = (
  sandbox: Sandbox,
  args: string[],
  settings: JsonObject,
  env: Environment,
) => { child: Child } & Pick<Overruling, "whyOutranked">;

/** One Claude Code process, which takes turns and permission answers on stdin. */
export function converse(launch: Launcher, version: string, session: ConversationOptions): Conversation {
  const { sandbox, target, definitions, trigger, absent, plugins = [] } = session;
  const maxTurns = trigger?.maxTurns ?? session.conditions?.maxTurns;
  const instructions = session.conditions?.instructions;
  const servers = session.mcp?.servers ?? [];
  const isUsual = session.allowedTools === null;
  const own = rulesOf(session, []);
  // Each server offers only the tools that the case may use.
  const allowed = [...own, ...servers.map(({ name, plugin }) => mcpToolName(name, "", plugin).slice(0, -2))];
  const unset = session.effort ? NO_OWN_EFFORT : undefined;
  const settings = {
    ...unset?.settings,
    // In plan mode its classifier would otherwise decide which commands run, and refuse them all behind some gateways.
    disableAutoMode: "disable",
    claudeMdExcludes: instructionsAbove(sandbox),
    // A skill that it bundles may have the name of a plugin's, and the project's settings may switch the target off.
    skillOverrides: absent ? { [absent]: "off" } : target && { [target.name]: target.plugin ? "off" : "on" },
    hooks: withOverrideHook(definitions.find(({ hooks, plugin }) => hooks && !plugin)?.hooks?.source ?? {}, session),
  };
  const mcpServers = serverSettings(servers, { alwaysLoad: true }, ({ name, plugin }) =>
    plugin ? `plugin:${plugin}:${name}` : name,
  );
  const args = [
    ...["--input-format", "stream-json", "--replay-user-messages", "--permission-prompt-tool", "stdio"],
    ...["--permission-mode", "default", "--setting-sources", "project"],
    ...(session.effort ? ["--effort", session.effort] : []),
    ...(maxTurns ? ["--max-turns", String(maxTurns)] : []),
    // Without this it offers its usual tools, and those that the next flag names.
    ...(isUsual ? [] : ["--tools", [...new Set(own.map(toolOf))].join(",")]),
    ...[
      "--allowedTools",
      [...allowed, ...(isUsual ? UNASKED : [])].filter((tool) => tool !== "AskUserQuestion").join(","),
    ],
    ...(servers.length > 0 ? ["--mcp-config", JSON.stringify({ mcpServers })] : []),
    ...(instructions ? ["--append-system-prompt-file", join(sandbox.home, INSTRUCTIONS)] : []),
    ...plugins.flatMap((folder) => ["--plugin-dir", folder]),
  ];
  // No line break can be passed to a `.cmd` file on Windows.
  if (instructions) furnishHome(sandbox, { [INSTRUCTIONS]: instructions });
  const variables = { ...sandbox.barAncestors(), ...unset?.variables, ...REPORTS_IDLING };
  const { child, whyOutranked } = launch(sandbox, args, settings, variables);
  const write = (message: JsonObject): void => child.write(`${JSON.stringify(message)}\n`);
  const messages = messagesOf(child);
  const stream = new ClaudeStream(definitions.map(({ name }) => name));
  const work = new OpenWork();

  const isUnlisted = target !== undefined && hasNoCommand(target);
  const stopsAt = trigger ? [trigger.skill, target?.statedName] : [];
  let isCapped = false;

  /** Ends the turn in the one way after which it still says what the turn cost. */
  async function interrupt(): Promise<AgentEvent[]> {
    write({ type: "control_request", request_id: "stop", request: { subtype: "interrupt" } });
    const timer = setTimeout(() => child.stop(), INTERRUPT_WAIT_MS);
    let next = await messages.next();
    while (!next.done && next.value.type !== "result") next = await messages.next();
    clearTimeout(timer);
    return next.done ? [] : stream.read(next.value).filter((event) => event.type === "usage");
  }

  return {
    async *send(turn) {
      const outranked = whyOutranked();
      if (outranked) return yield { type: "error", kind: "blocked", message: outranked };
      const invoked = turn.invoke;
      const prefix = invoked?.plugin ? `${invoked.plugin}:` : "";
      const content =
        invoked?.kind === "agent"
          ? delegation(prefix + invoked.statedName, turn.text)
          : invoked && hasNoCommand(invoked)
            ? `Load the ${prefix}${invoked.name} skill with the Skill tool, and use it for the task below.\n\n${argumentsAfter(invoked.name, turn.text)}`
            : withSlashCommand(turn, prefix + invoked?.name);
      write({ type: "user", message: { role: "user", content } });
      let isIdle = false;
      // Not `for await`, which would close the stream at the end of the first turn.
      for (let next = await messages.next(); !next.done; next = await messages.next()) {
        const message = next.value;
        if (message.type === "control_request") {
          const { events, response } = await decide(asObject(message.request), allowed, session);
          // The trial ends with a question that has no answer.
          if (events.some((event) => event.type === "question" && event.answer === null)) yield* await interrupt();
          yield* events;
          write({
            type: "control_response",
            response: { subtype: "success", request_id: message.request_id, response },
          });
        }
        if (isIdle && message.type === "assistant" && !message.parent_tool_use_id) {
          isIdle = false;
          yield { type: "resumed" };
        }
        const events = stream
          .read(message)
          .map((event) => (event.type === "init" && isUnlisted ? { ...event, skills: undefined } : event));
        if (events.some((event) => event.type === "skill" && stopsAt.includes(event.name))) yield* await interrupt();
        // A tool may have edited the settings, and that is then the cause of any error.
        const edited = events.some(({ type }) => ["tool_result", "error", "usage"].includes(type)) && whyOutranked();
        yield* events.filter(({ type }) => !edited || type !== "error");
        if (edited) return yield { type: "error", kind: "blocked", message: edited };
        isIdle ||= message.type === "result";
        isCapped ||= message.subtype === "error_max_turns";
        // A trigger case asks only what the model reaches for, which is not worth a whole workflow.
        if (work.isOverAfter(message) || (message.type === "result" && (isCapped || trigger))) return;
      }
      const { code, stderr } = await child.exited;
      // Exit 1 before any event is how it refuses a flag; a signal or a shell's code is a crash.
      const kind = stream.hasStarted || code !== 1 ? "other" : "config";
      const what = stream.hasStarted ? "ended before its turn did" : "did not start";
      yield {
        type: "error",
        kind,
        message: `Claude Code ${version} ${what} (exit ${code}): ${oneLine(stderr) || "it gave no reason"}`,
      };
    },
    doing: () => work.doing,
    unreported: () => stream.unreported(),
    // It exits with 1 at a turn cap.
    close: () => closeGracefully(child, messages).then((exit) => (isCapped ? { ...exit, code: 0 } : exit)),
  };
}

/** Only the model can load such a skill. The list at start-up is of `/` commands, and so says nothing about it. */
function hasNoCommand({ kind, name, frontmatter }: Definition): boolean {
  return kind === "skill" && (!isUserInvocable({ frontmatter }) || Boolean(frontmatter.paths) || /\s/.test(name));
}

/** Answers a permission request or a question. */
async function decide(
  request: JsonObject,
  allowed: string[],
  session: ConversationOptions,
): Promise<{ events: AgentEvent[]; response: JsonObject }> {
  const [tool, input] = [toolName(request.tool_name), asObject(request.input)];
  if (tool === "AskUserQuestion") {
    const events: EventOf<"question">[] = [];
    for (const question of asArray(input.questions)) {
      const text = asString(asObject(question).question) ?? "";
      events.push({ type: "question", text, answer: await session.answer(text) });
    }
    const answers = Object.fromEntries(events.map(({ text, answer }) => [text, answer]));
    return { events, response: { behavior: "allow", updatedInput: { ...input, answers } } };
  }
  // It asks even about an allowed tool where it thinks a path sensitive, such as one under `.claude`.
  // It also asks about every `Write(path)`, since it reads paths only from `Edit` rules.
  const mayWrite =
    tool === "Write" && allowsCall(allowed, { tool, input }, session.sandbox.inside(session.sandbox.workspace));
  if (session.allowedTools === null || mayWrite || allowed.some((name) => coversTool(name, tool)))
    return { events: [], response: { behavior: "allow", updatedInput: input } };
  const message = refusalOf(tool);
  return { events: [{ type: "denied", tool }], response: { behavior: "deny", message } };
}

/** Claude Code looks for instruction files in every parent folder, past any repository. */
function instructionsAbove(sandbox: Sandbox): string[] {
  const ancestors = lineage(dirname(sandbox.inside(sandbox.root)));
  const names = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/**"];
  const literal = (folder: string): string =>
    toPosix(folder)
      .replace(/[()[\]{}*?!+@]/g, "\\$&")
      .replace(/\/$/, "");
  return ancestors.flatMap((folder) => names.map((name) => `${literal(folder)}/${name}`));
}
