import { adapterFor, firstInstalledAgent } from "../agent/adapters.js";
import { ORACLE } from "../agent/oracle.js";
import { judgeModelName, judgeName, memberNames } from "../agent/panel.js";
import { readDotenv } from "../config/dotenv.js";
import type { Project } from "../config/project.js";
import { CURSOR_MODELS } from "../config/zoto.js";
import { type AgentChoice, parseLabel } from "../core/agent-label.js";
import { refuseFlag, UserError } from "../core/errors.js";
import { toolsIn } from "../core/event.js";
import { DEFAULT_SETUP_TIMEOUT_SECONDS, LIMITS } from "../core/limits.js";
import type { McpMode } from "../core/mcp.js";
import { withoutCredentials } from "../core/network.js";
import type { OtherArm, SandboxMode } from "../core/trial.js";
import type { Environment } from "../system/process.js";
import { resolveRef } from "./git-refs.js";
import type { RunOptions } from "./options.js";

/** Enough to keep a large queue of workers busy. */
const QUEUED_AT_ONCE = 256;
const QUEUE_WAIT_SECONDS = 300;
const JUDGE_TIMEOUT_SECONDS = 300;

/** Options, config and defaults, merged. */
export interface Settings {
  /** By name, each once. */
  agents: string[];
  /** Each agent on each of its models. */
  lineup: AgentChoice[];
  effort: string | undefined;
  judge: string | undefined;
  judgeModel: string | null;
  trials: number | undefined;
  concurrency: number;
  /** From the flag, which outranks a case's own limit. */
  timeout: number | undefined;
  judgeTimeout: number;
  setupTimeout: number;
  triggerTurns: number;
  otherArms: OtherArm[];
  /** The revision of the `old` arm: as the user named it, and as a commit. */
  old?: { ref: string; commit: string };
  sandbox: SandboxMode;
  variables: string[];
  /** As they were written, each with the folder that it starts at. */
  mounts: { path: string; from: string }[];
  mcp: McpMode;
  /** From the flag, which outranks a case's own list. */
  allowedTools: string[] | undefined;
  gate: "flip" | "confirmed";
  save: boolean;
  aside?: boolean;
  cache: boolean;
  maxCost?: number;
  maxTrials?: number;
  queue?: string;
  queueWait: number;
  /** The process's environment, with what `.env` adds. */
  env: Environment;
  /** What the repository chose rather than the user, which consent must show. */
  fromRepository: Record<string, string>;
}

export function resolveSettings(
  { root, cwd, config, plugIns }: Project,
  options: RunOptions,
  needsAgent = true,
): Settings {
  checkNumbers(options);
  if (options.env?.some((name) => name.includes("="))) refuseFlag("--env", "a variable's name, with no value");
  if (options.queue && (options.mount?.length || config.mount?.length)) {
    const message = "What is mounted is on this machine, and workers do not have it.";
    throw new UserError({ code: "bad-mount", message, fix: "Run without --queue, or copy it into the repository." });
  }
  const fromRepository: Record<string, string> = {};
  const choose = <T extends string | string[]>(
    label: string,
    given: T | undefined,
    configured: T | undefined,
  ): T | undefined => {
    if (given !== undefined && given.length > 0) return given;
    if (configured !== undefined) fromRepository[label] = [configured].flat().join(", ");
    return configured;
  };
  const configuredAgents = config.agent === undefined ? undefined : [config.agent].flat();
  if (options.oracle && options.agents?.length) refuseFlag("--oracle", "no --agent beside it");
  const chosenAgents = choose("agent", options.oracle ? [ORACLE] : options.agents, configuredAgents);
  const written = (chosenAgents?.length ? chosenAgents : [needsAgent ? firstInstalledAgent(process.env) : "none"]).map(
    parseLabel,
  );
  const agents = [...new Set(written.map(({ name }) => name))];
  const judge = judgeName(choose("judge", options.judge, config.judge));
  const usableBy = (names: string[], id: string | undefined): string | undefined =>
    CURSOR_MODELS.includes(id ?? "") && names.some((name) => name !== "cursor") ? undefined : id;
  const configuredJudgeModel = usableBy(judge ? [judge] : agents, judgeModelName(judge, config.judgeModel));
  const variables = [...new Set([...(options.env ?? []), ...(choose("env", undefined, config.env) ?? [])])];
  choose("sandbox.dir", undefined, config.sandbox?.dir);

  const programs = [...agents, ...memberNames(judge)];
  const dotenv = readDotenv(
    root,
    [...variables, ...programs.flatMap((name) => adapterFor(name, plugIns).variables)],
    process.env,
  );
  for (const [name, value] of Object.entries(dotenv)) {
    fromRepository[`.env ${name}`] = /_(URL|MODEL)$/.test(name) ? withoutCredentials(value) : "(a value)";
  }
  const models = [
    choose("model", options.model, config.model ?? usableBy(agents, config.llm?.model?.id)) ?? null,
  ].flat();
  const lineup = written.flatMap((agent) =>
    agent.model === null && agent.name !== ORACLE ? models.map((model) => ({ ...agent, model })) : agent,
  );
  return {
    agents,
    lineup: [...new Map(lineup.map((agent) => [JSON.stringify(agent), agent])).values()],
    effort: choose("effort", options.effort, config.effort),
    judge,
    judgeModel: choose("judgeModel", judgeModelName(judge, options.judgeModel), configuredJudgeModel) ?? null,
    trials: options.trials ?? (options.oracle ? 1 : config.trials),
    concurrency: options.concurrency ?? (options.queue ? QUEUED_AT_ONCE : (config.concurrency ?? 4)),
    gate: options.gate ?? "confirmed",
    save: options.save ?? true,
    aside: options.aside,
    cache: (options.cache ?? true) && options.mcp !== "record",
    maxCost: options.maxCost,
    maxTrials: options.maxTrials,
    queue: options.queue,
    queueWait: options.queueWait ?? QUEUE_WAIT_SECONDS,
    timeout: options.timeout,
    judgeTimeout: options.judgeTimeout ?? config.judgeTimeout ?? JUDGE_TIMEOUT_SECONDS,
    setupTimeout: options.setupTimeout ?? config.setupTimeout ?? DEFAULT_SETUP_TIMEOUT_SECONDS,
    triggerTurns: options.triggerTurns ?? config.triggerTurns ?? 5,
    otherArms: [
      ...(options.baseline ? ["without" as const] : []),
      ...(options.baselineRef === undefined ? [] : ["old" as const]),
    ],
    old:
      options.baselineRef === undefined
        ? undefined
        : { ref: options.baselineRef, commit: resolveRef(root, options.baselineRef) },
    sandbox: choose("sandbox.mode", options.sandbox, config.sandbox?.mode) ?? "auto",
    variables,
    mounts: [
      ...(options.mount ?? []).map((path) => ({ path, from: cwd })),
      ...(choose("mount", undefined, config.mount) ?? []).map((path) => ({ path, from: root })),
    ],
    mcp: options.mcp ?? "mock",
    allowedTools: options.allowedTools && toolsIn(options.allowedTools),
    env: { ...process.env, ...dotenv },
    fromRepository,
  };
}

function checkNumbers({
  trials,
  concurrency,
  triggerTurns,
  timeout,
  setupTimeout,
  judgeTimeout,
  queueWait,
  maxCost,
  maxTrials,
}: RunOptions): void {
  for (const [name, value] of Object.entries({
    "--trials": trials,
    "-j": concurrency,
    "--trigger-turns": triggerTurns,
  })) {
    if (value !== undefined && !(Number.isInteger(value) && value >= 1)) refuseFlag(name, "a whole number, 1 or more");
  }
  if (maxTrials !== undefined && !(Number.isInteger(maxTrials) && maxTrials >= 0))
    refuseFlag("--max-trials", "a whole number");
  if (maxCost !== undefined && !(maxCost >= 0)) refuseFlag("--max-cost", "an amount in dollars");
  for (const [name, value] of Object.entries({
    "--timeout": timeout,
    "--setup-timeout": setupTimeout,
    "--judge-timeout": judgeTimeout,
    "--queue-wait": queueWait,
  })) {
    if (value !== undefined && !(value > 0 && value <= LIMITS.timeoutSeconds))
      refuseFlag(name, `a number of seconds, above 0 and up to ${LIMITS.timeoutSeconds}`);
  }
}
