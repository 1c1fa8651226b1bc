import type { Hash } from "./hash.js";
import type { JsonObject } from "./json.js";
import type { McpServer, ToolOverride } from "./mcp.js";

/** A reply to the agent: the next in order, or the one for every question that matches a pattern. */
export type Answer = string | { question: string; answer: string };

/** What a fake command does for the calls whose arguments start with `args`, where `*` is any text. */
export interface StubReply {
  args: string;
  stdout: string;
  stderr: string;
  exitCode: number;
  /** Further conditions: all of the arguments, a regex for each, variables, and the folder from the workspace. */
  when?: { words?: string[]; patterns?: string[]; env: Record<string, string>; folder?: string };
  /** It is given once, and then the next reply that fits is. */
  isOnce?: boolean;
}

/** A module that drives the agent and decides the case itself. */
export interface Runner {
  /** Absolute: the module runs where it is, so that its imports work. */
  file: string;
  root: string;
  /** Of the files in its folder. */
  digest: Hash;
  runtime: "tsx" | "node";
  targetId: string;
  caseId: string;
  parameters: unknown;
  judgeModel: string | null;
}

/** The part that a model plays as the user. */
export interface UserRole {
  instructions: string;
  /** The most messages that it writes. */
  maxTurns: number;
  /** A question that its instructions do not answer fails the case, as in waza. */
  failsOnAbstention?: boolean;
}

/** The ways in which a case can go beyond a prompt and its follow-ups. */
export interface Staging {
  /** Fake commands, by name. */
  stubs?: Record<string, StubReply[]>;
  /** A hook's payload. The hook runs on it, and no agent does. */
  event?: JsonObject;
  runner?: Runner;
  /** The case's own MCP servers, mocked or live. */
  mcp?: McpServer[];
  overrides?: ToolOverride[];
  /** The follow-ups are answers: the next one goes to the agent's question tool, if that is used. */
  followUpsAnswer?: boolean;
  user?: UserRole;
}

/** The calls that an agent cannot show, each with the reason. */
export interface Unseen {
  tools: Record<string, string>;
  /** By a tool that starts subagents whose calls are hidden. */
  after?: Record<string, string>;
  blockedByHooks?: string;
}
