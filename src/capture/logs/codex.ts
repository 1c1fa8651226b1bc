import { dirname, join } from "node:path";
import querystring from "node:querystring";
import { codexFolder } from "../../agent/codex/config.js";
import { callsOf, resultOf } from "../../agent/codex/stream.js";
import { patchCalls } from "../../agent/headless/tools.js";
import { asArray, asNumber, asObject, asString, asStrings, type JsonObject, tryParseJson } from "../../core/json.js";
import { KiB } from "../../core/limits.js";
import { readStart } from "../../system/files.js";
import { isInside, realPath } from "../../system/paths.js";
import { listAll } from "../../system/walk.js";
import { type Log, type LogFormat, type Step, timeOf } from "../conversation.js";

/** An MCP call that never reached its server. */
const REFUSAL = /requires approval|^user (rejected|cancelled)/;

export const CODEX_LOGS: LogFormat = {
  agent: "codex",
  owns: (line) => "payload" in line && /^(session_meta|event_msg|response_item)$/.test(String(line.type)),
  read,
  // The logs of all projects lie together.
  logsIn: (root) =>
    rollouts(join(codexFolder(process.env), "sessions")).filter((path) => {
      const cwd = headerValue(path, "cwd");
      return cwd !== undefined && isInside(root, realPath(cwd));
    }),
  subagentLogs({ id }, path) {
    const folder = /^(.*)[\\/]\d{4}[\\/]\d\d[\\/]\d\d$/.exec(dirname(path))?.[1];
    const later = folder === undefined ? [] : rollouts(folder).filter((other) => other >= dirname(path));
    return later.filter((other) => id !== undefined && headerValue(other, "parent_thread_id") === id);
  },
};

function rollouts(folder: string): string[] {
  return listAll(folder).flatMap((path) => (/rollout-.*\.jsonl$/.test(path) ? join(folder, path) : []));
}

/** The first line holds the system prompt too, so only its start is read. */
function headerValue(path: string, key: string): string | undefined {
  const found = new RegExp(`"${key}": ?("(?:[^"\\\\]|\\\\.)*")`).exec(readStart(path, 4 * KiB));
  return asString(tryParseJson(found?.[1] ?? ""));
}

function read(lines: JsonObject[]): Log {
  const header = asObject(lines.find(({ type }) => type === "session_meta")?.payload);
  const steps: Step[] = [];
  /** Calls that await their output, and that no item has told of. */
  const calls = new Map<unknown, JsonObject>();
  if (typeof header.agent_role === "string")
    steps.push({ type: "used", name: header.agent_role, time: timeOf(header) });
  for (const line of lines) {
    const time = timeOf(line);
    const payload = asObject(line.payload);
    const text = asString(payload.message) ?? "";
    switch (payload.type) {
      case "item_completed":
        calls.delete(asObject(payload.item).id);
        steps.push(...ofItem(asObject(payload.item), time));
        break;
      case "user_message":
        steps.push({ type: "user", text, time });
        break;
      case "agent_message":
        steps.push({ type: "reply", text, time });
        break;
      case "message": {
        const name = /^<skill>\n<name>(.*)<\/name>/.exec(textOf(payload.content))?.[1];
        if (name && payload.role === "user") steps.push({ type: "used", name, time });
        break;
      }
      case "function_call":
      case "custom_tool_call":
        calls.set(payload.call_id, payload);
        break;
      case "function_call_output":
      case "custom_tool_call_output":
        steps.push(...ofCall(calls.get(payload.call_id) ?? {}, textOf(payload.output), time));
        break;
      case "thread_rolled_back": {
        const starts = steps.flatMap(({ type }, index) => (type === "user" ? index : []));
        steps.splice(starts[Math.max(0, starts.length - Number(payload.num_turns))] ?? steps.length);
      }
    }
  }
  const isSubagent = "subagent" in asObject(header.source);
  return { id: asString(header.id), cwd: asString(header.cwd), isSubagent, steps };
}

function textOf(content: unknown): string {
  return asString(content) ?? asStrings(asArray(content).map((part) => asObject(part).text)).join("\n");
}

function ofItem(item: JsonObject, time: number): Step[] {
  if (item.type === "UserMessage") return [{ type: "user", text: textOf(item.content), time }];
  if (item.type === "AgentMessage") return [{ type: "reply", text: textOf(item.content), time }];
  if (item.status === "declined" || REFUSAL.test(asString(asObject(item.error).message) ?? "")) return [];
  const { output, is_error: failed } = resultOf("", item);
  const cwd = asString(item.cwd)?.replace(/^file:\/\/(?:\/(?=\w:))?(.*)/, (_, path: string) =>
    querystring.unescape(path),
  );
  return callsOf(item).map((call) => ({
    type: "call",
    ...call,
    output,
    failed,
    exitCode: asNumber(item.exit_code),
    cwd,
    time,
  }));
}

/** A thread that keeps no items has only the calls as the model made them. */
function ofCall(call: JsonObject, said: string, time: number): Step[] {
  const input = asObject(tryParseJson(asString(call.arguments) ?? ""));
  const name = `${asString(call.namespace)?.replace(/(__)?$/, "__") ?? ""}${asString(call.name) ?? ""}`;
  const start = /^Output:\n/m.exec(said);
  const output = start ? said.slice(start.index + start[0].length) : said;
  const done = { type: "call" as const, output, failed: false, time };
  if (name.endsWith("request_user_input")) {
    const answers = Object.values(asObject(asObject(tryParseJson(said)).answers));
    return answers.map((answer) => ({ type: "answer", text: asStrings(asObject(answer).answers).join(", "), time }));
  }
  if (name === "apply_patch") return patchCalls(asString(call.input) ?? "").map((file) => ({ ...done, ...file }));
  if (name.startsWith("mcp__")) return [{ ...done, tool: name, input }];
  const command = asString(input.cmd ?? input.command);
  const code = /^(?:Process exited with code|Exit code:) (\d+)$/m.exec(said.slice(0, start?.index))?.[1];
  if (command === undefined || code === undefined) return [];
  return [
    {
      ...done,
      tool: "Bash",
      input: { command },
      failed: code !== "0",
      exitCode: Number(code),
      cwd: asString(input.workdir),
    },
  ];
}
