import { dirname, join } from "node:path";
import { outcomeOf } from "../../agent/gemini/chats.js";
import { geminiFolder } from "../../agent/gemini/settings.js";
import { GEMINI_TOOLS } from "../../agent/gemini/stream.js";
import { CallLog } from "../../agent/headless/tools.js";
import { asArray, asObject, asString, asStrings, type JsonObject, tryParseJson } from "../../core/json.js";
import { mcpToolName } from "../../core/mcp.js";
import { slug } from "../../core/text.js";
import { entriesOf, readTextIfPresent } from "../../system/files.js";
import { isInside, realPath } from "../../system/paths.js";
import { type Log, type LogFormat, type Step, timeOf } from "../conversation.js";
import { logFilesIn } from "./lines.js";

const TOOLS = new CallLog(GEMINI_TOOLS);

export const GEMINI_LOGS: LogFormat = {
  agent: "gemini",
  owns: (line) => "projectHash" in line || line.type === "gemini",
  read,
  logsIn(root) {
    const projects = join(geminiFolder(process.env), "tmp");
    return entriesOf(projects).flatMap(({ name }) => {
      const cwd = rootOf(join(projects, name));
      return cwd !== undefined && isInside(root, realPath(cwd)) ? logFilesIn(join(projects, name, "chats")) : [];
    });
  },
  subagentLogs: ({ id }, path) => (id === undefined ? [] : logFilesIn(join(dirname(path), slug(id)))),
};

function rootOf(project: string): string | undefined {
  return readTextIfPresent(join(project, ".project_root"))?.trim();
}

function read(lines: JsonObject[], path: string): Log {
  // A message is written again as it grows.
  const messages = new Map<unknown, JsonObject>();
  for (const line of lines) {
    const ids = "$rewindTo" in line ? [...messages.keys()] : [];
    if (ids.includes(line.$rewindTo)) for (const id of ids.slice(ids.indexOf(line.$rewindTo))) messages.delete(id);
    for (const message of [line, ...asArray(line.messages ?? asObject(line.$set).messages).map(asObject)])
      if ("id" in message) messages.set(message.id, { ...messages.get(message.id), ...message });
  }
  const header = lines.find((line) => "projectHash" in line) ?? {};
  // A log that was copied elsewhere has only its opening message to say where it was made.
  const opening = textsOf([...messages.values()][0]?.content).join("");
  const cwd = rootOf(dirname(dirname(path))) ?? /\*\*Workspace Directories:\*\*\n\s*- (.+)/.exec(opening)?.[1];
  const steps = [...messages.values()].flatMap(ofMessage);
  return { id: asString(header.sessionId), cwd, isSubagent: header.kind === "subagent", steps };
}

function textsOf(content: unknown): string[] {
  const parts = asArray(content).map(asObject);
  return typeof content === "string" ? [content] : asStrings(parts.map((part) => !part.thought && part.text));
}

function ofMessage(message: JsonObject): Step[] {
  const time = timeOf(message);
  const parts = textsOf(message.content);
  const text = (message.displayContent ? textsOf(message.displayContent) : parts).join("");
  if (message.type === "gemini") {
    const calls = asArray(message.toolCalls).flatMap((call) => ofCall(asObject(call), time));
    return text ? [{ type: "reply", text, time }, ...calls] : calls;
  }
  if (message.type !== "user" || !text.trim() || text.startsWith("<session_context>")) return [];
  const files = parts.flatMap((part, index): Step[] => {
    const file_path = /^\nContent from @(.+):\n$/.exec(part)?.[1];
    const original = parts[index + 1];
    return file_path
      ? [{ type: "call", tool: "Read", input: { file_path }, output: "", failed: false, original, time }]
      : [];
  });
  const name = /^\/([\w:-]+)(\s|$)/.exec(text)?.[1];
  return [{ type: "user", text, time }, ...(name ? [{ type: "used" as const, name, time }] : []), ...files];
}

function ofCall(call: JsonObject, time: number): Step[] {
  if (call.status !== "success" && call.status !== "error") return [];
  const { output, exitCode } = outcomeOf(call);
  const failed = call.status === "error";
  const [event] = TOOLS.call({ id: "", name: asString(call.name) ?? "", input: call.args });
  if (event?.type !== "tool_call") return [];
  const { tool, input } = event;
  const done = { type: "call" as const, tool, input, output, failed, time };

  const [, mcpTool, server] = /^(.+) \((.+) MCP Server\)$/.exec(asString(call.displayName) ?? "") ?? [];
  if (mcpTool && server) return [{ ...done, tool: mcpToolName(server, mcpTool) }];
  if (failed) return [];
  if (tool === "ask_user") {
    const answers = asStrings(Object.values(asObject(asObject(tryParseJson(output)).answers)));
    return answers.map((text) => ({ type: "answer", text, time }));
  }
  const name = asString(tool === "Skill" ? input.skill : tool === "Task" ? input.subagent_type : undefined);
  if (name) return [{ type: "used", name, time }];
  if (tool === "Bash") return [{ ...done, exitCode, failed: exitCode !== 0, cwd: asString(input.dir_path) }];
  // It says something to the user only of a file that it did not read whole.
  if (tool === "Read") return [{ ...done, original: call.resultDisplay ? undefined : output }];
  const { isNewFile, originalContent } = asObject(call.resultDisplay);
  return [{ ...done, original: isNewFile ? undefined : asString(originalContent) }];
}
