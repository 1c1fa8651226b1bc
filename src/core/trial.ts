import type { ContainerSpec, TaskFiles } from "./container.js";
import type { AgentFault } from "./event.js";
import type { Hash } from "./hash.js";
import type { McpMode } from "./mcp.js";
import type { Grade } from "./outcome.js";
import type { Answer, Staging } from "./staging.js";
import type { TargetKind } from "./target.js";
import type { Usage } from "./usage.js";
import { type Mounted, treesOf, type World } from "./world.js";

/** With the target, without it, or with an older revision of it. */
export type Arm = "with" | OtherArm;
export type OtherArm = "without" | "old";

/** `os`, `dir`, `container`, or the name of a plug-in's sandbox. */
export type SandboxMode = string;

/** An agent or a judge, as the user names it. */
export interface AgentRef {
  /** `claude`, `builtin`, `exec:<command>`, ... */
  name: string;
  /** Null leaves the choice to the agent. */
  model: string | null;
  /** Changes whenever its behaviour could. */
  version: string;
}

export interface JudgeRef extends AgentRef {
  /** Of the user's settings that change what its model does, such as a gateway. A cached answer must have had the same. */
  choices?: Hash;
}

/** What some formats set for one case. */
export interface Conditions {
  /** The agent is stopped after this many replies of its model, and what it has done is graded. */
  maxTurns?: number;
  /** Added to the agent's system prompt. */
  instructions?: string;
  /** Variables whose names start with `EVAL_`. */
  env?: Record<string, string>;
  /** On offer besides the agent's usual tools. */
  extraTools?: string[];
}

/**
 * Everything that decides how a trial goes, as plain data. Files are named by content hash, so a
 * spec means the same on any machine and at any later time. It holds no checks.
 */
export interface TrialSpec {
  agent: AgentRef;
  effort?: string;
  arm: Arm;
  /** Counts from 1, and keeps repeats of one case distinct. */
  repeat: number;
  target: { kind: TargetKind; name: string; isModelInvocable: boolean };
  world: World;
  invokesTarget: boolean;
  /** The case is about whether the agent chooses the target by itself. */
  testsChoice: boolean;
  /** A trigger trial ends as soon as the target loads, or after this many replies of the model. */
  trigger: { maxTurns: number } | null;
  /** The starting files, by path from the workspace. */
  workspace: Hash;
  gitInit: boolean;
  setup: string[];
  /** The prompt, then its follow-ups. */
  turns: string[];
  answers: Answer[];
  staging?: Staging;
  /** The judge, where it plays the user or a server. */
  player?: JudgeRef;
  /** Null: the agent's usual tools. */
  allowedTools: string[] | null;
  mcp: McpMode;
  conditions?: Conditions;
  /** The extra variables that pass, each with a hash of its value. */
  variables: Record<string, Hash>;
  /** Texts shaped like tokens that are the suite's own, and so are not masked. */
  publicTokens: string[];
  sandbox: SandboxMode;
  container?: ContainerSpec;
  /** The hosts that it may reach besides its model. Absent: all. */
  network?: string[];
  /** The tests enter the container after the agent has gone. Only the oracle is given the solution. */
  task?: TaskFiles;
  timeoutSeconds: number;
  setupTimeoutSeconds: number;
}

export type TrialFault =
  | AgentFault
  /** The agent exited with a code other than 0 and gave no cause. */
  | "exit"
  /** The target reached an arm that must not have it. */
  | "contaminated"
  | "limit"
  /** A full disk, a process killed for memory, or a missing shell. */
  | "machine"
  /** A runner case's module could not be loaded, or threw. */
  | "runner"
  /** An MCP server broke, or a recording lacks a call. */
  | "mcp"
  | "interrupted";

export type Ending =
  /** `capped`: a trigger trial used up its turns. */
  | { status: "completed"; capped?: number }
  /** `aborted`: a call broke what its mock expects, which fails the case. */
  | { status: "asked" | "aborted" | "skipped" | "hung" | "setup-failed"; reason: string }
  | { status: "error"; fault: TrialFault; reason: string };

/** What a trial leaves. With the blobs that it names, it is all that grading needs. */
export interface Evidence {
  version: 1;
  ending: Ending;
  /** Transcript events, one JSON object a line. */
  transcript: Hash;
  /** The files as the agent found and left them, by path from the workspace (`../` included). */
  before: Hash;
  after: Hash;
  /** Where the workspace was, for reading absolute paths in the transcript. */
  workspace: string;
  /** Where targets were installed, by path from the workspace. */
  installed: string[];
  /** The project's files that the workspace was given, such as its instructions. */
  given?: string[];
  /** What is in neither `before` nor `after`, since it was mounted. */
  mounts?: Mounted[];
  /** For each git worktree that the agent made, by its folder. */
  worktrees?: Record<string, WorktreeWork>;
  /** The tools that the agent had. Absent where that is not known. */
  tools?: string[];
  /** The MCP tools among them, which are always known. */
  mcpTools?: string[];
  sandbox: SandboxMode;
  /** The digest of its container's image. */
  image?: string;
  /** The hosts that it could reach besides its model. Absent: all. */
  network?: string[];
  /** Whether the target reached the model; null where the agent cannot tell. */
  activated: boolean | null;
  /** The other skills that the agent loaded. */
  otherSkills: string[];
  exitCode: number | null;
  /** In an event case: what the hooks decided, and how many of them ran. */
  hook?: HookVerdict & { ran: number };
  /** In a runner case: what the runner decided. */
  runner?: { passed: boolean; reason: string };
  /** What the agent's last words asked, when the case had no answer. */
  openQuestion?: string;
  /** Why calls to a tool may be missing from the transcript, by its name; `*` is for any tool. */
  unseen?: Record<string, string>;
  /** The model that the agent reported. */
  model: string | null;
  usage: Usage;
  /** The part of `usage` that came with no cost, for each model. */
  unpriced?: Usage[];
  durationMs: number;
  /** How long the set-up lines took, if there were any. */
  setupMs?: number;
  /** The most replies with tool calls that one prompt took. */
  replies?: number;
  /** For each of the spec's input trees. Absent where reading cannot be seen, and then every file counts as opened. */
  inputs?: InputUse[];
  /** Of the programs and variables that it had. */
  machine?: Hash;
  /** The evidence that this was made from, by putting in newer files that neither the agent nor the judge saw. */
  origin?: Hash;
  /** The day on which it ended, where it ran. Evidence of 0.1.0 has none. */
  date?: string;
  /** When each file that the agent changed was last written, in milliseconds. Absent where there were too many. */
  times?: Record<string, number>;
  /** What was graded on the real end state, by a hash of the check. */
  grades?: Record<string, Grade>;
  /** Only where masking changed a text: the hashes of the checks that saw the real one. */
  sawUnmasked?: string[];
}

/**
 * The files that git says the agent touched, committed or not, by path from the workspace. A folder stands for its files.
 * `merged`: the change is in a commit that the main work tree has too.
 */
export type WorktreeWork = Record<string, "untracked" | "added" | "changed" | "merged">;

/** What a trial did with one tree of files that it was given. */
export interface InputUse {
  /** Where the tree was put, by path from the workspace. */
  places: string[];
  /** The files that were opened, or may have been, by path in the tree. Absent if that is all of them. */
  opened?: string[];
}

/** The trees that a trial is given: each install's, the files that they come with, the project's, and the workspace. */
export function inputTrees({ world, workspace }: Pick<TrialSpec, "world" | "workspace">): Hash[] {
  return [...treesOf(world), workspace];
}

/** Every later trial would meet the same fault, so the run stops. */
export function isFatal(fault: TrialFault | undefined): boolean {
  return fault === "auth" || fault === "quota" || fault === "config";
}

/** Another attempt may well succeed. */
export function isTransient(fault: TrialFault | undefined): boolean {
  return fault === "rate_limit" || fault === "other" || fault === "exit";
}

/** From the least to the most severe. `error`: it broke, and the agent would carry on. */
export const HOOK_DECISIONS = ["allow", "error", "ask", "block"] as const;

export interface HookVerdict {
  decision: (typeof HOOK_DECISIONS)[number];
  /** What the agent or the user would be told. */
  reason: string;
}
