import type { PlugIn } from "../config/plug-ins.js";
import { type AgentEvent, type AgentFault, COMMON_TOOLS, declaredTools, toolKey } from "../core/event.js";
import type { JsonObject } from "../core/json.js";
import type { ToolOverride } from "../core/mcp.js";
import { parseMcpName } from "../core/mcp.js";
import type { Unseen } from "../core/staging.js";
import { isModelInvocable, isUserInvocable, type Target, type TargetKind } from "../core/target.js";
import type { AgentRef, Conditions } from "../core/trial.js";
import type { Usage } from "../core/usage.js";
import type { Install } from "../core/world.js";
import type { HookProtocol } from "../hooks/protocol.js";
import type { McpAccess } from "../mcp/access.js";
import type { Image } from "../model/model.js";
import type { Needs } from "../sandbox/policy.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { Environment, Exit } from "../system/process.js";
import { toolOf } from "./allowed-tools.js";
import type { Definition } from "./definition.js";
import type { LoginFile } from "./login/files.js";

const TOOL_NAMES = [...COMMON_TOOLS, "AskUserQuestion", "WebFetch", "WebSearch"];

/** Knows one agent's command, protocol and events. Time limits, retries and clean-up are not its job. */
export interface Adapter {
  /** Absent for an agent that is not a product of its own. */
  product?: Product;
  /** The variables that carry its login and endpoint. */
  variables: string[];
  /** The files that its login may come from. Their secrets are masked. */
  loginFiles?(env: Environment): LoginFile[];
  /** Whether it can be the default on this machine. */
  isInstalled(env: Environment): boolean;
  /** Finds the program and its login, at no cost. Throws a `UserError` with the fix if it cannot run. */
  prepare(setting: AgentSetting): Promise<Agent>;
}

export interface Product {
  title: string;
  /** The command that installs it. */
  install: string;
  /** A sentence, without its full stop, on how to log in. */
  login: string;
  /** The version that the tests pin. */
  tested: string;
  /** No test has run the real thing. */
  isUnverified?: boolean;
}

/** What a trial asks of an agent. */
export interface Requirements {
  kind: TargetKind;
  isModelInvocable: boolean;
  /** Of a hook. */
  protocol?: HookProtocol;
  /** The type of each of a hook's handlers. */
  hookTypes?: string[];
  /** The case has MCP servers of its own. */
  hasServers?: boolean;
  allowedTools: string[] | null;
}

export interface AgentSetting {
  /** As the user wrote it. */
  name: string;
  model: string | null;
  env: Environment;
  /** The repository. */
  root: string;
  /** Where to look for an agent that is not built in. */
  plugIns?: PlugIn[];
}

/** An agent that is ready to run on this machine. */
export interface Agent {
  profile: AgentProfile;
  /** The files of the login that it found, besides its adapter's usual ones. Their secrets are masked. */
  loginFiles?: LoginFile[];
  /** The proxy variables that its own files set. They may have a password, and so are not in its profile. */
  proxies?: Environment;
  /** Where targets go so that it finds them, by path from the workspace. Undefined: `open` writes it in the agent's own form. */
  place(install: Install): string | undefined;
  /** Why it cannot run such a trial, whose checks are then skipped. */
  whyNot?: (demand: Requirements) => string | undefined;
  /** Whether it has a key or a stored login. Nothing is sent to find out, so it may be unknown. */
  isLoggedIn?(): Promise<boolean | null>;
  /** Whether its process gets a real login in this sandbox, and not a relay's placeholder. */
  holdsLogin?(sandbox: Sandbox): boolean;
  /** The hooks or the language servers of a file that is being installed, as they must be in this sandbox. */
  adaptPrograms?(settings: unknown, sandbox: Sandbox): unknown;
  open(session: ConversationOptions): Conversation;
  /** One answer from its model, with no tools: for judging. Absent when it cannot give one. */
  ask?(question: ModelQuestion, sandbox: Sandbox, signal: AbortSignal): Promise<ModelAnswer>;
}

export interface AgentProfile extends AgentRef {
  /** It asks each MCP server for its tools before it calls its model, unless a policy forbids that server. */
  listsServersAtStart?: boolean;
  /** Its `model` is only the user's preference. The agent takes another if that one is no longer offered. */
  mayFallBack?: boolean;
  /** Who pays, in a few words. */
  billing: string;
  /** What the user must know about results from it. */
  notes: string[];
  /** What the user must know about the login that it uses. */
  loginNote?: string;
  /** How to get a key that a relay can hold. A sentence without its full stop. */
  keyFix?: string;
  /** It is not known how to keep its file tools from a stored login. */
  hasUnguardedTools?: boolean;
  /** What it needs to reach from inside the sandbox. */
  needs: Needs;
  /** The user's settings that change what its model does, such as a pinned alias or a gateway. A cached trial must have had the same. */
  choices?: JsonObject;
  /** Whether a trial with no `skill` event shows that no skill loaded. */
  reportsActivation: boolean;
  unseen?: Unseen;
  /** It passes over a skill that has no description, and does not say so. */
  needsDescription?: boolean;
  /** Whether it adds a case's `instructions` to its system prompt. If not, they go before the first turn. */
  takesInstructions?: boolean;
  /** The variables that hold its key here, beyond the adapter's usual ones. Their values are masked. */
  keyVariables?: string[];
  /** The levels of reasoning effort that it takes. With `any`, its provider decides. */
  efforts?: string[] | "any";
  /** Whether it says what its trials cost. If not, their tokens are priced. */
  reportsCost?: boolean;
  /** Where it silently shortens its list of skills, in characters. */
  listing?: ListingLimits;
  /** As a judge, it can be given pictures. */
  seesImages?: boolean;
  /** It takes a plugin whole, with its `bin` and its variables. */
  loadsPlugins?: boolean;
  /** It has no `/name` for a skill with `user-invocable: false`. */
  heedsUserInvocable?: boolean;
  /** It does not choose a skill whose `agents/openai.yaml` forbids that. */
  heedsOpenAiPolicy?: boolean;
  /** Its own tools whose results a case can script. */
  scriptedTools?: "all" | string[];
  /** Why it does not run hooks of a protocol. */
  foreignHooks?: Partial<Record<HookProtocol, string>>;
}

/** Undefined if the model or the user can load the skill on this agent. */
export function whyUnloadable(
  skill: Pick<Target, "kind" | "frontmatter">,
  { name, heedsUserInvocable }: AgentProfile,
): string | undefined {
  if (skill.kind !== "skill" || !heedsUserInvocable || isUserInvocable(skill) || isModelInvocable(skill))
    return undefined;
  return `with both user-invocable: false and disable-model-invocation: true, nobody can load it on ${name}; remove one, or test the subagent or skill that reads it`;
}

export function notesOf({ loginNote, notes }: AgentProfile): string[] {
  return loginNote ? [...notes, loginNote] : notes;
}

export interface ListingLimits {
  description: number;
  /** The room for all the repository's skills, largest first, and on which models there is no more. */
  total: { room: number; on: string }[];
  /** It lists a skill that has `paths` only once such a file has been touched. */
  waitsForPaths?: boolean;
}

export interface ConversationOptions {
  sandbox: Sandbox;
  /** What is installed. */
  definitions: Definition[];
  /** Absent in the `without` arm, and for a judge. */
  target?: Definition;
  /** The folders of the plugins. */
  plugins?: string[];
  mcp?: McpAccess;
  overrides?: ToolOverride[];
  effort?: string;
  /** Null: the agent's usual tools. */
  allowedTools: string[] | null;
  /** An adapter that can stop at `maxTurns` by itself saves a request. It honours `instructions` if its profile says so. */
  conditions?: Conditions;
  /** In a trigger trial: when it will be stopped. An adapter that can stop there by itself saves a request. */
  trigger?: { skill: string; maxTurns: number };
  /** In the `without` arm: the target's name, which a skill bundled with the agent may share. */
  absent?: string;
  /** For the oracle: the variables and the user that a task's solution runs with. */
  solution?: { env?: Record<string, string>; user?: string };
  /** The case's reply to a question, or null if it has none. */
  answer(question: string): Promise<string | null>;
  /** Fires when the trial is over. Processes of the sandbox are stopped without the adapter's help. */
  signal: AbortSignal;
}

export interface Turn {
  text: string;
  /** The target to invoke explicitly, in this agent's way. */
  invoke?: Definition;
  /** Only for a judge. */
  images?: Image[];
}

export interface Conversation {
  /** Streams the events of one turn, to its end. */
  send(turn: Turn): AsyncIterable<AgentEvent>;
  /** Ends the conversation, and says how the agent's process ended. */
  close(): Promise<Exit>;
  /** What it is in the middle of, for the reason of a `hung`, where its events do not show that. */
  doing?(): string | undefined;
  /** Once it has been stopped in mid-turn: what it spent and had not yet reported. */
  unreported?(): AsyncIterable<Usage> | Iterable<Usage>;
  /** Last of all: why calls to a tool may be missing from this conversation, by its name. `*` is for any tool. */
  unseen?(): Promise<Record<string, string>>;
}

export interface ModelQuestion {
  system: string;
  prompt: string;
  /** They follow the prompt. Only an agent whose profile has `seesImages` is given any. */
  images?: Image[];
  /** The JSON Schema of the answer. The caller still validates it. */
  schema: JsonObject;
}

export type ModelAnswer = { usage: Usage } & ({ value: unknown } | { fault: AgentFault; message: string });

/** The prompt with `/name` before it, unless its author already wrote that. */
export function withSlashCommand({ text, invoke }: Turn, name = invoke?.name): string {
  return invoke ? `/${name} ${argumentsAfter(invoke.name, text)}`.trimEnd() : text;
}

/** A prompt less the `/name`, `/plugin:name` or `$name` that it may start with. */
export function argumentsAfter(name: string, prompt: string): string {
  const [whole = "", stated] = /^\s*[/$](?:[^\s:]+:)*(\S+)\s*/.exec(prompt) ?? [];
  return stated === name ? prompt.slice(whole.length) : prompt;
}

/**
 * The agent's own tools that a trial may use: the case's, or else `usual` and all that is declared by
 * what is installed. Those without which the target could not run are always among them.
 */
export function rulesOf(
  { allowedTools, definitions, target, conditions }: ConversationOptions,
  usual: string[],
): string[] {
  const declared = definitions.flatMap(({ frontmatter }) => declaredTools(frontmatter)).map(toolOf);
  const wanted = allowedTools ?? [...usual, ...declared, ...(conditions?.extraTools ?? [])];
  // As in checks, a tool's name may be in any case.
  const spelt = (rule: string): string =>
    rule.replace(/^\w+/, (name) => TOOL_NAMES.find((known) => toolKey(known) === toolKey(name)) ?? name);
  const own = wanted.filter((rule) => /^\w/.test(rule) && !parseMcpName(rule)).map(spelt);
  return [...new Set([...own, "Skill", ...(target?.kind === "agent" ? ["Task"] : [])])];
}
