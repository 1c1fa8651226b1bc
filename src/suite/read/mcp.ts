// The `mcp` key of a case or a file: servers by name, each mocked or live.

import { posix } from "node:path";
import { messageOf } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { asString, isObject } from "../../core/json.js";
import type { McpServer, MockReply, MockTool, ToolResult } from "../../core/mcp.js";
import { textResult } from "../../core/mcp.js";
import { compilePattern } from "../../core/pattern.js";
import { oneLine } from "../../core/text.js";
import { expectedRegex } from "../../mcp/mock.js";
import { readLiveServer } from "../../target/servers.js";
import type { SuiteSource } from "../format.js";
import type { Field } from "./field.js";

const SERVER_NAME = /^[\w.-]+$/;
const TOOL_NAME = /^[\w./-]{1,128}$/;

export function readServers(field: Field, source: SuiteSource): McpServer[] {
  return field.entries().flatMap(([name, server]): McpServer[] => {
    if (!isServerName(name, server)) return [];
    if (server.has("command", "url")) return readLive(name, server, source);
    const tools = server.get("tools").entries();
    if (tools.length === 0) {
      const fix =
        'Write {"tools": {"<tool>": "<its result>"}} for a mock, or {"command": ..., "args": [...]} for a live server.';
      return server.error("invalid-mock", `The server "${name}" has no tools and no command.`, fix) ?? [];
    }
    const instructions = server.get("instructions").text();
    server.warnOfUnread();
    return [
      {
        name,
        mock: { tools: tools.flatMap(([tool, entry]) => readTool(tool, entry)), instructions, otherwise: "error" },
      },
    ];
  });
}

/** Its paths start at the eval file's folder or the target's, else at the repository's root. */
export function readLive(name: string, field: Field, { project, path, target }: SuiteSource): McpServer[] {
  const readings = [posix.dirname(path), target.dir, "."].map((base) =>
    readLiveServer(field.value, project.root, base),
  );
  const live = readings.find((server) => server && "command" in server && server.isLocal) ?? readings.at(-1);
  if (live && ("command" in live || /^(https?:\/\/|\$)/.test(live.url))) return [{ name, live }];
  const fix = 'Give it a "command", or a "url" that starts with https://.';
  return field.error("invalid-mock", `The server "${name}" cannot be started or reached.`, fix) ?? [];
}

export function isServerName(name: string, field: Field): boolean {
  if (SERVER_NAME.test(name)) return true;
  field.error("invalid-mock", `"${oneLine(name)}" cannot be a server's name.`, "Use letters, digits, dots, - and _.");
  return false;
}

export function isToolName(name: string, field: Field): boolean {
  if (TOOL_NAME.test(name)) return true;
  field.error("invalid-mock", `"${oneLine(name)}" cannot be a tool's name.`, "Use letters, digits, - and _.");
  return false;
}

/** A text is the one result, and a list is the replies. */
function readTool(name: string, field: Field): MockTool[] {
  if (!isToolName(name, field)) return [];
  const isWhole = field.has("replies", "description", "input_schema", "expect");
  const replies = (isWhole && field.has("replies") ? field.get("replies").oneOrMany() : field.oneOrMany()).map(
    (reply) => () => readReply(reply),
  );
  const head = isWhole
    ? {
        description: field.get("description").text(),
        inputSchema: readObject(field.get("input_schema")),
        expect: readExpectations(field.get("expect")),
      }
    : {};
  if (replies.length === 0) field.error("invalid-mock", `The tool "${name}" has no reply.`, "Give it a result.");
  const tool = { name, ...head, replies: replies.map((read) => read()) };
  if (isWhole) field.warnOfUnread();
  return [tool];
}

function readReply(field: Field): MockReply {
  if (!isObject(field.value)) return { results: [resultOf(field)] };
  const when = { includes: readObject(field.get("args")), matches: readPatterns(field.get("args_match")) };
  const error = field.get("error");
  const results = field.has("results")
    ? field.get("results").items()
    : field.has("result")
      ? [field.get("result")]
      : [];
  if (results.length > 0 === error.isPresent) {
    const fix = 'Write it like {"args": {"id": 7}, "result": "..."} or {"error": "..."}.';
    field.error("invalid-mock", 'A reply needs either "result" or "error".', fix);
  }
  field.warnOfUnread();
  return { when, results: error.isPresent ? [resultOf(error, true)] : results.map((result) => resultOf(result)) };
}

/** Anything but a text is sent as JSON. */
export function resultOf({ value }: Field, isError = false): ToolResult {
  return textResult(asString(value) ?? JSON.stringify(value ?? null), isError);
}

export function readObject(field: Field): JsonObject | undefined {
  field.entries();
  return isObject(field.value) ? field.value : undefined;
}

/** A regex for each key. */
export function readPatterns(field: Field, flags = ""): Record<string, string> | undefined {
  if (!field.isPresent) return undefined;
  return Object.fromEntries(field.entries().map(([key, pattern]) => [key, readPattern(pattern, flags) ?? ""]));
}

export function readPattern(field: Field, flags = ""): string | undefined {
  const text = field.text();
  return text !== undefined && isUsable(field, () => compilePattern(flags + text)) ? flags + text : undefined;
}

export function readExpectations(field: Field): JsonObject | undefined {
  for (const [, wanted] of field.entries()) isUsable(wanted, () => expectedRegex(wanted.value));
  return isObject(field.value) ? field.value : undefined;
}

function isUsable(field: Field, compile: () => unknown): boolean {
  try {
    compile();
    return true;
  } catch (error) {
    const fix = "Put \\ before a literal ( ) [ ] { } * + or ?.";
    field.error("invalid-regex", `${field.label} is not a usable pattern: ${oneLine(messageOf(error))}.`, fix);
    return false;
  }
}
