import { canonicalJson } from "./hash.js";
import type { JsonObject } from "./json.js";
import { asString, isObject } from "./json.js";
import { compilePattern, findMatch } from "./pattern.js";
import { mapStrings } from "./secrets.js";

/** `mock` starts only servers whose code is in the repository. `record` is `live`, and saves the answers. */
export type McpMode = "mock" | "live" | "record";

/** In a live server's settings: the folder that has the repository's layout. */
export const FILES_PLACEHOLDER = `\${SKILLTRIAL_FILES}`;
/** In a recording: the workspace, which is somewhere else in every trial. */
export const WORKSPACE_PLACEHOLDER = `\${SKILLTRIAL_WORKSPACE}`;

export interface McpServer {
  name: string;
  /** The plugin that declares it. */
  plugin?: string;
  live?: LiveServer;
  mock?: MockServer;
}

export type LiveServer = StdioServer | RemoteServer;

export interface StdioServer {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
  /** Its code is in the repository, so it starts without being asked for. */
  isLocal?: boolean;
}

export interface RemoteServer {
  url: string;
  transport: "http" | "sse";
  headers: Record<string, string>;
}

export interface MockServer {
  tools: MockTool[];
  instructions?: string;
  /** What a call gets when no reply fits: a tool's error, the real server's answer, or the end of the trial. */
  otherwise: "error" | "live" | "unrecorded";
}

export interface MockTool {
  name: string;
  description?: string;
  inputSchema?: JsonObject;
  /** By dotted path: a type's name, a `/regex/`, a value or a list of values. A call that breaks one fails the case. */
  expect?: JsonObject;
  /** The first that fits is given. */
  replies: MockReply[];
  /** The judge's model makes up the answers from these instructions. */
  improvised?: { instructions: string; abortWhen?: string };
}

export interface MockReply {
  when?: CallFilter;
  /** One for each call that fits, in order. The last one repeats. */
  results: ToolResult[];
  /** With this, `{{input.x}}` and `{{file:name}}` in a result are filled in, the latter from these texts. */
  files?: Record<string, string>;
}

/** Every part that is present must hold. */
export interface CallFilter {
  /** All the arguments. */
  equals?: JsonObject;
  /** Some of them, at any depth. */
  includes?: JsonObject;
  /** A regex for each argument that is named. */
  matches?: Record<string, string>;
  /** A regex for the arguments as JSON. */
  pattern?: string;
  schema?: JsonObject;
}

/** As the protocol has it. */
export interface ToolResult {
  content: JsonObject[];
  isError?: boolean;
  structuredContent?: unknown;
}

/** A scripted result for one of the agent's own tools. With no fit, the real tool runs. */
export interface ToolOverride {
  tool: string;
  when: CallFilter;
  output: string;
  isError: boolean;
}

export function textResult(text: string, isError = false): ToolResult {
  return { content: [{ type: "text", text }], ...(isError && { isError }) };
}

export function resultText({ content }: ToolResult): string {
  return content.map((block) => asString(block.text) ?? `[${String(block.type)}]`).join("\n");
}

/** The one spelling of an MCP tool's name. With `plugin`, it is the longer one that Claude Code shows its model. */
export function mcpToolName(server: string, tool: string, plugin?: string): string {
  const safe = (name: string): string => name.replace(/[^\w-]/g, "_");
  return `mcp__${plugin ? `plugin_${safe(plugin)}_` : ""}${safe(server)}__${safe(tool)}`;
}

/** The server and the tool of a name in either spelling. A rule such as `mcp__db` or `mcp__db__*` names no tool. */
export function parseMcpName(name: string): { server: string; tool?: string } | undefined {
  const [, server, tool] = /^mcp__(?:plugin_[^_]+_)?(.+?)(?:__(.*))?$/.exec(name) ?? [];
  return server === undefined ? undefined : { server, tool: tool && tool !== "*" ? tool : undefined };
}

export function isSameServer(a: string, b: string): boolean {
  return mcpToolName(a, "").toLowerCase() === mcpToolName(b, "").toLowerCase();
}

/** Whether a call's arguments fit a filter, its `schema` aside. */
export function fitsFilter({ equals, includes, matches = {}, pattern }: CallFilter, input: JsonObject): boolean {
  const isFound = (regex: string, value: unknown): boolean =>
    value !== undefined && findMatch(compilePattern(regex), asString(value) ?? JSON.stringify(value)) !== null;
  return (
    (!equals || canonicalJson(equals) === canonicalJson(input)) &&
    (!includes || isIncluded(includes, input)) &&
    Object.entries(matches).every(([key, regex]) => isFound(regex, input[key])) &&
    (pattern === undefined || isFound(pattern, input))
  );
}

function isIncluded(part: unknown, whole: unknown): boolean {
  if (!isObject(part)) return canonicalJson(part) === canonicalJson(whole);
  return isObject(whole) && Object.entries(part).every(([key, value]) => isIncluded(value, whole[key]));
}

export interface ToolListing {
  name: string;
  description?: string;
  inputSchema: JsonObject;
}

/**
 * The servers of a trial: the declared ones, with the case's own in place of their namesakes. A mock
 * wins over a live server, except that a recording gives way while it is being made again.
 */
export function mergeServers(declared: McpServer[], own: McpServer[], mode: McpMode): McpServer[] {
  const merged: McpServer[] = [];
  for (const server of [...declared, ...own]) {
    const isRecording = server.mock?.otherwise === "unrecorded";
    // `claude plugin eval` also takes a server's longer name.
    const alike = merged.filter(({ name, plugin }) =>
      [name, `plugin_${plugin}_${name}`].some((known) => isSameServer(known, server.name)),
    );
    // `a.b` and `a_b` are alike in a tool's name, but are two servers where both are declared.
    const standIn = server.live && declared.includes(server) ? undefined : alike[0];
    const namesake = alike.find(({ name }) => name.toLowerCase() === server.name.toLowerCase()) ?? standIn;
    if (!namesake) merged.push({ ...server });
    else if (!isRecording) Object.assign(namesake, { live: server.live ?? namesake.live, mock: server.mock });
    else if (!namesake.mock && mode !== "record") namesake.mock = server.mock;
  }
  return merged;
}

export function mayStart(server: LiveServer, mode: McpMode): boolean {
  return mode !== "mock" || ("command" in server && server.isLocal === true);
}

const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;
/** A trial sets these itself. */
const OWN_VARIABLE = /^(SKILLTRIAL_(FILES|WORKSPACE)|CLAUDE_PLUGIN_DATA|HOME|TMPDIR|PATH)$/;

/** The variables that a server's settings need, and have no default for. */
export function variablesOf(server: LiveServer): string[] {
  return [...JSON.stringify(server).matchAll(VARIABLE)].flatMap(([, name = "", fallback]) =>
    fallback === undefined && !OWN_VARIABLE.test(name) ? [name] : [],
  );
}

export function expandVariables(text: string, values: Record<string, string | undefined>): string {
  return text.replace(VARIABLE, (whole, name: string, fallback?: string) => values[name] ?? fallback ?? whole);
}

/** A value with one name for the workspace in place of another. */
export function withWorkspace<T>(value: T, from: string, to: string): T {
  return mapStrings(value, (text) => text.replaceAll(from, () => to));
}
