import { ProtocolError } from "@modelcontextprotocol/client";
import { type CallToolResult, type ListToolsResult, Server } from "@modelcontextprotocol/server";
import { z } from "zod";
import { messageOf } from "../core/errors.js";
import type { AgentFault, EventOf } from "../core/event.js";
import { toolKey } from "../core/event.js";
import type { JsonObject } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import type { McpMode, McpServer, MockTool, ToolListing, ToolResult } from "../core/mcp.js";
import {
  isSameServer,
  mcpToolName,
  parseMcpName,
  resultText,
  textResult,
  WORKSPACE_PLACEHOLDER,
  withWorkspace,
} from "../core/mcp.js";
import { oneLine } from "../core/text.js";
import type { Ending } from "../core/trial.js";
import { VERSION } from "../core/version.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { McpAccess, OfferedServer } from "./access.js";
import type { Listener } from "./listener.js";
import { listen } from "./listener.js";
import type { LiveConnection } from "./live.js";
import { connect } from "./live.js";
import type { MockAnswer } from "./mock.js";
import { MockReplies } from "./mock.js";

const ANY_INPUT = { type: "object", additionalProperties: true };
/** The trial's own limit ends a call. */
const NO_TIMEOUT = LIMITS.timeoutSeconds * 1000;

export interface HubHost {
  sandbox: Sandbox;
  /** The folders that a server must not change. */
  frozen: string[];
  mode: McpMode;
  allowedTools: string[] | null;
  startupSeconds: number;
  signal: AbortSignal;
  improvise: Improviser | undefined;
  /** Ends the trial. */
  stop(ending: Ending): void;
}

/** Makes up a tool's answer with a model. */
export type Improviser = (
  request: NonNullable<MockTool["improvised"]> & { server: string; earlier: JsonObject[]; call: JsonObject },
) => Promise<MockAnswer | { fault: AgentFault; reason: string }>;

/** The MCP servers of one trial, mocked and live. Every call of the agent's passes through here. */
export class McpHub implements McpAccess {
  readonly servers: OfferedServer[] = [];
  /** For the transcript. */
  readonly events: EventOf<"mcp_call" | "mcp_tools">[] = [];
  readonly #host: HubHost;
  readonly #sources = new Map<string, { server: McpServer; live?: LiveConnection }>();
  readonly #replies = new MockReplies();
  /** The calls that a live server has yet to answer. */
  readonly #awaited = new Set<{ server: string; tool: string }>();
  /** The servers whose tools the agent has asked for. */
  readonly #listed = new Set<string>();
  #listener: Listener | undefined;
  #isClosed = false;

  constructor(host: HubHost) {
    this.#host = host;
  }

  /** A server that does not start ends the trial, before the agent has spent anything. */
  async open(servers: McpServer[]): Promise<void> {
    const listener = await listen(this.#host.sandbox);
    this.#listener = listener;
    const opened = await Promise.all(servers.map((server) => this.#open(server, listener)));
    this.servers.push(...opened.filter((server) => server !== undefined));
  }

  /** The ending of a trial whose agent never asked for a server's tools, so that its model cannot have seen them. */
  unlisted(): Ending | undefined {
    const server = this.servers.find(({ name, tools }) => tools.length > 0 && !this.#listed.has(name));
    if (!server) return undefined;
    const causes = "Your company's policy for it may forbid MCP servers, or it may keep that name for itself";
    return {
      status: "error",
      fault: "mcp",
      reason: `the agent did not connect to the MCP server "${server.name}". ${causes}`,
    };
  }

  async #open(server: McpServer, listener: Listener): Promise<OfferedServer | undefined> {
    const { name, plugin, mock } = server;
    const { sandbox, signal, startupSeconds, mode } = this.#host;
    const options = { timeout: startupSeconds * 1000, signal };
    let live: LiveConnection | undefined;
    let tools: ToolListing[] = (mock?.tools ?? []).map((tool) => ({
      name: tool.name,
      description: tool.description,
      inputSchema: { ...(tool.inputSchema ?? ANY_INPUT), type: "object" },
    }));
    if (server.live && (!mock || mock.otherwise === "live")) {
      if (!mock && !this.#allows(name)) return undefined;
      try {
        live = await connect({ ...server, live: server.live }, sandbox, options, this.#host.frozen);
        const died = live.ended.then((how) => Promise.reject(new Error(how)));
        const hasTools = live.client.getServerCapabilities()?.tools !== undefined;
        const listed = hasTools ? (await Promise.race([live.client.listTools(undefined, options), died])).tools : [];
        tools = listed.filter((tool) => mock !== undefined || this.#allows(name, tool.name));
        died.catch((error: unknown) => this.#fail(name, `ended during the trial: ${messageOf(error)}`));
      } catch (error) {
        const isSilent = /timed out/i.test(messageOf(error));
        const cause = [error, (error as Error).cause].flatMap((part) => (part ? messageOf(part) : [])).join(": ");
        return this.#fail(
          name,
          isSilent ? `did not answer in ${startupSeconds} s` : `did not start: ${oneLine(cause, 400)}`,
        );
      }
    }
    const instructions = live?.client.getInstructions() ?? mock?.instructions;
    if (live && mode === "record") this.events.push({ type: "mcp_tools", server: name, tools, instructions });
    this.#sources.set(name, { server, live });
    return { name, plugin, tools, command: listener.commandFor(() => this.#serve(name, tools, instructions, live)) };
  }

  /** With `allowed_tools`, a live tool is on offer only if that names it or its server. */
  #allows(server: string, tool?: string): boolean {
    const isNamed = (rule: string): boolean => {
      const named = parseMcpName(rule);
      if (!named || !isSameServer(named.server, server)) return false;
      return tool === undefined || named.tool === undefined || toolKey(rule) === toolKey(mcpToolName(server, tool));
    };
    return this.#host.allowedTools?.some(isNamed) ?? true;
  }

  #serve(name: string, tools: ToolListing[], instructions: string | undefined, live?: LiveConnection): Server {
    const { resources, prompts } = live?.client.getServerCapabilities() ?? {};
    const capabilities = { tools: {}, ...(resources && { resources: {} }), ...(prompts && { prompts: {} }) };
    const server = new Server({ name, version: VERSION }, { capabilities, instructions });
    server.setRequestHandler("tools/list", () => {
      this.#listed.add(name);
      return { tools } as ListToolsResult;
    });
    server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
      return (await this.call(name, params.name, params.arguments ?? {}, mcpReq.signal)) as CallToolResult;
    });
    if (live)
      server.fallbackRequestHandler = ({ method, params }) =>
        live.client.request({ method, params }, z.looseObject({}));
    return server;
  }

  async call(name: string, tool: string, input: JsonObject, signal?: AbortSignal): Promise<ToolResult> {
    const { server, live } = this.#sources.get(name) ?? {};
    const isOffered = this.servers.some((one) => one.name === name && one.tools.some((own) => own.name === tool));
    if (!server || !isOffered) return textResult(`There is no tool named ${tool}.`, true);
    const mocked = await this.#mock(server, tool, input);
    const result =
      mocked ??
      (live ? await this.#forward(live, { server: name, tool }, input, signal) : this.#unanswered(server, tool, input));
    this.events.push({
      type: "mcp_call",
      server: name,
      plugin: server.plugin,
      tool,
      input,
      result,
      mocked: !live || !!mocked,
    });
    return result;
  }

  async #mock({ name, mock }: McpServer, called: string, input: JsonObject): Promise<ToolResult | undefined> {
    const tool = mock?.tools.find((one) => one.name === called);
    if (!tool) return undefined;
    const { sandbox } = this.#host;
    const workspace = sandbox.inside(sandbox.workspace);
    const portable = mock?.otherwise === "unrecorded" ? withWorkspace(input, workspace, WORKSPACE_PLACEHOLDER) : input;
    let answer: Awaited<ReturnType<Improviser>> = await this.#replies
      .answer(tool, portable)
      .catch((error: unknown) => ({
        fault: "other" as const,
        reason: `a mock of ${called} broke: ${messageOf(error)}`,
      }));
    if (tool.improvised && !("fault" in answer) && !answer.violation) {
      const earlier = this.events.flatMap((event) =>
        event.type === "mcp_call" && event.server === name
          ? [{ tool: event.tool, input: event.input, output: resultText(event.result) }]
          : [],
      );
      const request = { ...tool.improvised, server: name, earlier, call: { tool: called, input } };
      answer = (await this.#host.improvise?.(request)) ?? {
        fault: "other",
        reason: `the mock of ${called} needs a judge`,
      };
    }
    if ("fault" in answer) this.#host.stop({ status: "error", ...answer });
    else if (answer.violation)
      this.#host.stop({
        status: "aborted",
        reason: `a call to ${mcpToolName(name, called)} was refused: ${answer.violation}`,
      });
    else return answer.result && withWorkspace(answer.result, WORKSPACE_PLACEHOLDER, workspace);
    return textResult("The trial is over.", true);
  }

  #unanswered({ name, mock }: McpServer, tool: string, input: JsonObject): ToolResult {
    const call = `${tool} with ${oneLine(JSON.stringify(input))}`;
    if (mock?.otherwise === "unrecorded") {
      const reason = `the recording of the MCP server "${name}" has no call to ${call}. Run this case with --mcp record to add it`;
      this.#host.stop({ status: "error", fault: "mcp", reason });
    }
    return textResult(`No reply is scripted for ${call}.`, true);
  }

  async #forward(
    live: LiveConnection,
    call: { server: string; tool: string },
    input: JsonObject,
    signal?: AbortSignal,
  ): Promise<ToolResult> {
    this.#awaited.add(call);
    try {
      const request = { method: "tools/call" as const, params: { name: call.tool, arguments: input } };
      const { content, isError, structuredContent } = await live.client.request(request, {
        timeout: NO_TIMEOUT,
        signal,
      });
      return { content, isError, structuredContent };
    } catch (error) {
      // An error in the protocol's own form is the server's answer.
      if (!(error instanceof ProtocolError) || signal?.aborted)
        this.#fail(call.server, `gave no answer to ${call.tool}: ${oneLine(messageOf(error))}`);
      return textResult(messageOf(error), true);
    } finally {
      this.#awaited.delete(call);
    }
  }

  /** Why the trial is held up, if a server is the cause. */
  get silence(): Ending | undefined {
    const [call] = this.#awaited;
    return call && faultOf(call.server, `never answered a call to ${call.tool}`);
  }

  #fail(server: string, what: string): undefined {
    if (!this.#isClosed) this.#host.stop(faultOf(server, what));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#listener?.close();
    await Promise.allSettled([...this.#sources.values()].flatMap(({ live }) => live?.client.close() ?? []));
  }
}

function faultOf(server: string, what: string): Ending {
  const fix = 'Check that it runs by itself, or mock it under "mcp" in the suite';
  return { status: "error", fault: "mcp", reason: `the MCP server "${server}" ${what.replace(/\.$/, "")}. ${fix}` };
}
