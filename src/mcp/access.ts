import type { JsonObject } from "../core/json.js";
import type { ToolListing, ToolResult } from "../core/mcp.js";
import { mcpToolName } from "../core/mcp.js";

/** A server as an agent is given it. */
export interface OfferedServer {
  name: string;
  /** The name that its author gave it, where the agent is given another. */
  statedName?: string;
  plugin?: string;
  /** The words that start it, to speak over stdio. */
  command: string[];
  tools: ToolListing[];
}

/** The MCP servers of a trial. */
export interface McpAccess {
  servers: OfferedServer[];
  call(server: string, tool: string, input: JsonObject): Promise<ToolResult>;
}

/** Servers as most agents' settings list them. `more` has what one agent wants besides. */
export function serverSettings(
  servers: OfferedServer[],
  more: JsonObject = {},
  nameOf = (server: OfferedServer): string => plainServerName(server.name),
): JsonObject {
  const entries = servers.map((server) => {
    const [command, ...args] = server.command;
    return [nameOf(server), { command, args, ...more }];
  });
  return Object.fromEntries(entries);
}

/** A name that every agent takes. Gemini CLI would misread one with `_` in it. */
export function plainServerName(name: string): string {
  return name.replace(/[^A-Za-z\d-]/g, "-");
}

/** Numbers the servers whose names differ only in their signs, which agents drop or change. A plain name is the first to be kept. */
export function withDistinctNames(access: McpAccess): McpAccess {
  const taken = new Set(access.servers.map(({ name }) => letters(name)));
  const servers = access.servers.map((server) => {
    const alike = access.servers.filter(({ name }) => letters(name) === letters(server.name));
    if (server === (alike.find(({ name }) => name === plainServerName(name)) ?? alike[0])) return server;
    let number = 2;
    while (taken.has(letters(server.name + number))) number++;
    taken.add(letters(server.name + number));
    return { ...server, name: `${server.name}-${number}`, statedName: server.name };
  });
  const stated = (given: string): string => servers.find(({ name }) => name === given)?.statedName ?? given;
  return { servers, call: (server, tool, input) => access.call(stated(server), tool, input) };
}

function letters(name: string): string {
  return name.replace(/[^A-Za-z\d]/g, "").toLowerCase();
}

/** Our name for an MCP tool that an agent reports under its own. Each joins the two names differently, and Gemini CLI cuts a long one. */
export function ourMcpName(servers: OfferedServer[], reported: string): string | undefined {
  const [head = "", tail] = reported
    .replace(/^mcp_+/, "")
    .split("...")
    .map(letters);
  const fitting = servers.flatMap((server) =>
    server.tools.flatMap(({ name }) => {
      const whole = letters(server.name + name);
      const fits =
        tail === undefined ? [head, letters(reported)].includes(whole) : whole.startsWith(head) && whole.endsWith(tail);
      return fits ? [{ name, ours: mcpToolName(server.statedName ?? server.name, name) }] : [];
    }),
  );
  return (fitting.find(({ name }) => reported.endsWith(name)) ?? fitting[0])?.ours;
}
