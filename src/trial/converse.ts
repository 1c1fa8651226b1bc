import { join } from "node:path";
import type { Agent } from "../agent/agent.js";
import type { Definition } from "../agent/definition.js";
import { readySettingsFolders } from "../agent/login/settings-folders.js";
import { PlugInError } from "../config/plug-ins.js";
import type { AgentEvent } from "../core/event.js";
import { LIMITS } from "../core/limits.js";
import { mcpToolName } from "../core/mcp.js";
import { PatternTimeout } from "../core/pattern.js";
import type { Masker } from "../core/secrets.js";
import { formatBytes, oneLine } from "../core/text.js";
import type { Ending, Evidence, TrialSpec } from "../core/trial.js";
import { INSTALLED } from "../core/world.js";
import type { McpHub } from "../mcp/hub.js";
import { withOriginalCommand } from "../mcp/overrides.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { TranscriptWriter } from "../store/transcript.js";
import { LineTooLong } from "../system/lines.js";
import { onAbort } from "../system/process.js";
import { RunnerProcess } from "./code-case/process.js";
import { maskEvent, maskEvents } from "./masking.js";
import type { AskModel } from "./servers.js";
import { improviser, serversOf } from "./servers.js";
import { type Player, SimulatedUser } from "./simulated-user.js";
import { TimeLimit } from "./time-limit.js";
import { questionIn, ScriptedUser } from "./user.js";
import { NOUNS, type Watcher } from "./watcher.js";

export const INTERRUPTED: Ending = { status: "error", fault: "interrupted", reason: "interrupted" };

export interface TrialContext {
  agent: Agent;
  sandbox: Sandbox;
  transcript: TranscriptWriter;
  watcher: Watcher;
  masker: Masker;
  definitions: Definition[];
  /** Absent in the `without` arm. */
  target: Definition | undefined;
  askModel?: AskModel;
  player?: Player;
  signal: AbortSignal;
  /** Called for each event once the model has answered. */
  onResponse?(): void;
}

export type TrialEnd = Pick<
  Evidence,
  "ending" | "exitCode" | "hook" | "runner" | "openQuestion" | "mcpTools" | "unseen"
>;

/** `pausedMs` is how long the agent waited for the simulated user. */
type Conclusion = TrialEnd & { pausedMs?: number };

/** The end of a trial before the agent has finished. The first reason is the one reported. */
interface Halt {
  ending: Ending | undefined;
  signal: AbortSignal;
  stop(ending: Ending): void;
}

/** Starts the trial's MCP servers, and holds the conversation to its end or its limit. */
export async function converse(spec: TrialSpec, context: TrialContext): Promise<Conclusion> {
  const { sandbox, transcript, watcher, masker, askModel } = context;
  const over = new AbortController();
  const halt: Halt = {
    ending: undefined,
    signal: over.signal,
    stop(ending) {
      halt.ending ??= maskEvent(ending, masker);
      over.abort();
      sandbox.interrupt();
    },
  };
  const release = onAbort(context.signal, () => halt.stop(INTERRUPTED));
  const servers = serversOf(spec, sandbox);
  const hub =
    servers.length === 0
      ? undefined
      : new (await import("../mcp/hub.js")).McpHub({
          sandbox,
          frozen: readySettingsFolders(context.agent, sandbox),
          mode: spec.mcp,
          allowedTools: spec.allowedTools,
          startupSeconds: spec.setupTimeoutSeconds,
          signal: over.signal,
          improvise: askModel && improviser(askModel, (usage) => watcher.add({ type: "usage", ...usage })),
          stop: (ending) => halt.stop(ending),
        });
  try {
    await hub?.open(servers);
    const conclusion = halt.ending ? { ending: halt.ending, exitCode: null } : await talk(spec, context, halt, hub);
    const mcpTools = (hub?.servers ?? []).flatMap(({ name, tools }) =>
      tools.map((tool) => mcpToolName(name, tool.name)),
    );
    // A runner may send no prompt at all.
    const hasAnswered = conclusion.ending.status === "completed" && watcher.hasResponded;
    const mustHaveListed = hasAnswered && context.agent.profile.listsServersAtStart;
    return { mcpTools, ...conclusion, ending: (mustHaveListed && hub?.unlisted()) || conclusion.ending };
  } finally {
    release();
    await hub?.close();
    for (const event of hub?.events ?? []) transcript.append(maskEvent(event, masker));
  }
}

async function talk(spec: TrialSpec, context: TrialContext, halt: Halt, hub: McpHub | undefined): Promise<Conclusion> {
  const { agent, sandbox, transcript, watcher, masker, target, player } = context;
  const stop = (ending: Ending): void => halt.stop(ending);
  const script = new ScriptedUser(spec);
  const user = spec.staging?.user && player && new SimulatedUser(spec.staging.user, player, stop);
  const simulate = async (question?: string): Promise<string | null> =>
    user && !halt.ending ? timeLimit.excluding(() => user.reply(question)) : null;
  const runner = spec.staging?.runner && new RunnerProcess(spec.staging.runner, sandbox, spec.agent.model);
  let openQuestion: string | undefined;
  let turns = 0;
  let hasWorked = false;
  const conversation = agent.open({
    sandbox,
    solution: spec.task?.solution && { env: spec.task.solution.env, user: spec.container?.user },
    target,
    plugins: spec.world.plugins.map(({ dir }) => join(sandbox.workspace, INSTALLED, dir)),
    mcp: hub,
    overrides: spec.staging?.overrides,
    allowedTools: spec.allowedTools,
    conditions: spec.conditions,
    effort: spec.effort,
    trigger: spec.trigger ? { skill: spec.target.name, ...spec.trigger } : undefined,
    absent: spec.arm === "without" ? spec.target.name : undefined,
    definitions: context.definitions,
    answer: async (question) => script.answer(question) ?? simulate(question),
    signal: halt.signal,
  });
  const timeLimit = new TimeLimit(spec.timeoutSeconds, () => {
    const limit = `passed its limit of ${spec.timeoutSeconds} s`;
    const reason = runner?.isAwaited
      ? `the runner ${limit}, with the agent idle`
      : `the agent ${limit} ${watcher.doing ?? conversation.doing?.() ?? "with no command running"}`;
    stop(hub?.silence ?? { status: "hung", reason });
  });

  /** Returns the calls that the agent made, for a runner. */
  async function say(turn: string): Promise<AgentEvent[]> {
    const isFirst = turns++ === 0;
    const preface = isFirst && !agent.profile.takesInstructions ? spec.conditions?.instructions : undefined;
    const text = preface ? `${preface}\n\n${turn}` : turn;
    const calls: AgentEvent[] = [];
    transcript.append({ type: "user", text: masker.text(text) });
    user?.hear({ type: "user", text: turn });
    watcher.beginTurn();
    hasWorked = false;
    const invoke = isFirst && isInvoked(spec, context) ? target : undefined;
    for await (const event of maskEvents(asWritten(conversation.send({ text, invoke })), masker)) {
      if (halt.ending) break;
      transcript.append(event);
      user?.hear(event);
      const ending = transcript.bytes > LIMITS.transcriptBytes ? tooLong() : watcher.add(event);
      if (watcher.hasResponded) context.onResponse?.();
      hasWorked ||= event.type === "tool_call";
      if (runner && event.type === "tool_call") calls.push(event);
      if (!ending) continue;
      stop(ending);
      break;
    }
    return calls;
  }

  /** A question in words is answered by the next turn. */
  async function nextTurn(): Promise<string | undefined> {
    const question = questionIn(watcher.lastWords);
    const direct = question === undefined ? null : script.answer(question);
    const answer = direct ?? (turns > 0 ? (script.respond(watcher.lastWords, hasWorked) ?? (await simulate())) : null);
    openQuestion = answer === null ? question : undefined;
    return answer ?? script.nextTurn();
  }

  try {
    while (!halt.ending) {
      const turn = await (runner ? runner.nextTurn() : nextTurn());
      if (turn === undefined || halt.ending) break;
      const calls = await say(turn);
      runner?.tell({ result: watcher.lastWords.trimEnd(), calls, activated: watcher.hasActivated });
    }
  } catch (error) {
    if (!(error instanceof LineTooLong || error instanceof PatternTimeout || error instanceof PlugInError)) throw error;
    stop({ status: "error", fault: "limit", reason: error.message });
  } finally {
    timeLimit.clear();
  }

  const exit = await conversation.close();
  for await (const usage of (halt.ending && conversation.unreported?.()) || []) {
    transcript.append({ type: "usage", ...usage });
    watcher.add({ type: "usage", ...usage });
  }
  const [code, stderr] = [exit.code, masker.text(exit.stderr)];
  if (stderr.trim()) transcript.append({ type: "stderr", text: stderr });
  if (runner?.stderr.trim()) transcript.append({ type: "stderr", text: masker.text(runner.stderr) });
  const unseen = await conversation.unseen?.();
  if (halt.ending) return { ending: halt.ending, exitCode: null, unseen };
  const decided = runner?.outcome;
  if (decided && "fault" in decided) {
    return {
      ending: {
        status: "error",
        fault: "runner",
        reason: `the runner failed: ${oneLine(masker.text(decided.fault), 400)}`,
      },
      exitCode: null,
    };
  }
  if (code === 0 || turns === 0) {
    const ending = watcher.conclude();
    return {
      ending: (ending.status === "completed" && turns > 0 && unused(spec, context)) || ending,
      exitCode: 0,
      runner: decided && { ...decided, reason: masker.text(decided.reason) },
      openQuestion,
      unseen,
      pausedMs: timeLimit.pausedMs,
    };
  }
  const said = oneLine(stderr.slice(-300), 300);
  return {
    ending: { status: "error", fault: "exit", reason: `the agent exited with ${code}${said && `: ${said}`}` },
    exitCode: code,
    unseen,
  };
}

function tooLong(): Ending {
  return {
    status: "error",
    fault: "limit",
    reason: `the transcript passed the limit of ${formatBytes(LIMITS.transcriptBytes)}`,
  };
}

/** What an agent does instead of running a command or a subagent says nothing about it. */
function unused({ target, invokesTarget }: TrialSpec, { agent, watcher }: TrialContext): Ending | undefined {
  const isOwed = invokesTarget && (target.kind === "command" || target.kind === "agent");
  if (!isOwed || watcher.hasActivated || !agent.profile.reportsActivation) return undefined;
  return {
    status: "error",
    fault: "not_loaded",
    reason: `the agent was told to use the ${NOUNS[target.kind]} ${target.name}, and did not`,
  };
}

/** Besides a case that says so: a prompt that has the target's full name, and a skill that this agent would never choose. */
function isInvoked({ invokesTarget, turns: [prompt = ""] }: TrialSpec, { target, agent }: TrialContext): boolean {
  if (!target || target.kind === "hook") return false;
  const isNamed =
    target.plugin !== undefined && prompt.trimStart().split(/\s/, 1)[0] === `/${target.plugin}:${target.name}`;
  return invokesTarget || isNamed || (target.isExplicitOnly && agent.profile.heedsOpenAiPolicy === true);
}

async function* asWritten(events: AsyncIterable<AgentEvent>): AsyncGenerator<AgentEvent> {
  for await (const event of events) yield withOriginalCommand(event);
}
