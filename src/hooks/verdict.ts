// What Claude Code and Cursor make of a hook's exit code and output.

import { asObject, asString, asStrings, isObject, type JsonObject, tryParseJson } from "../core/json.js";
import type { HookVerdict } from "../core/trial.js";
import { claudeEvent, type Signal } from "./claude-events.js";
import type { HookHandler, HookProtocol } from "./protocol.js";

interface HookOutput {
  code: number;
  stdout: string;
  stderr: string;
  timedOut?: boolean;
}

const CURSOR_PERMISSIONS = /^(before(Shell|MCP)Execution|before(ReadFile|TabFileRead)|subagentStart|preToolUse)$/;
const CURSOR_PROMPTS = /^(beforeSubmitPrompt|sessionStart)$/;

const COMMON_FIELDS = {
  decision: ["approve", "block"],
  continue: "boolean",
  suppressOutput: "boolean",
  reason: "string",
  stopReason: "string",
  systemMessage: "string",
};
const PERMISSION_FIELDS = {
  permissionDecision: ["allow", "deny", "ask", "defer"],
  permissionDecisionReason: "string",
  additionalContext: "string",
  updatedInput: "object",
};

export function verdictOfHook(
  protocol: HookProtocol,
  handler: HookHandler,
  output: HookOutput,
  payload: JsonObject = {},
): HookVerdict {
  if (protocol === "cursor") return inCursor(handler, output);
  const verdict = inClaudeCode(handler, output);
  const isPolicy = handler.event === "ConfigChange" && payload.source === "policy_settings";
  return isPolicy ? powerless(verdict, "a change of policy_settings cannot be blocked") : verdict;
}

function inClaudeCode({ event, failsClosed, isAsync }: HookHandler, output: HookOutput): HookVerdict {
  const { blockedBy } = claudeEvent(event);
  if (blockedBy.includes("failure") && !isAsync) {
    const failure = failureOf(output) || (output.stdout.trim() === "" && "it printed no path");
    return failure ? broken(true, failure, output) : { decision: "allow", reason: "" };
  }
  const parsed = tryParseJson(output.stdout);
  const flaw = isObject(parsed)
    ? flawInClaudeOutput(event, parsed)
    : output.stdout.trimStart().startsWith("{") && "its output is not valid JSON";
  const stated = claudeDecision(event, flaw ? {} : asObject(parsed));
  const failure = failureOf(output) || flaw;
  // What does not end as JSON does is only text to it, and no failure.
  const blocks = failsClosed && (failureOf(output) !== false || output.stdout.trimEnd().endsWith("}"));
  let verdict = stated;
  // Only JSON answers a PermissionRequest.
  if (output.code === 2 && event !== "PermissionRequest")
    verdict = { decision: "block", reason: lines(output.stderr.trim(), stated.reason) };
  // A decision in JSON stands whatever the exit code.
  else if (failure && (stated.decision === "allow" || blocks)) verdict = broken(blocks, failure, output);
  if (isAsync) return powerless(verdict, "an async hook decides nothing");
  return blockedBy.length === 0 ? powerless(verdict, `${event} cannot be blocked`) : verdict;
}

/** Claude Code drops the whole output if one field is wrong. */
function flawInClaudeOutput(event: string, said: JsonObject): string | undefined {
  const specific = asObject(said.hookSpecificOutput);
  if (said.hookSpecificOutput !== undefined && specific.hookEventName !== event)
    return `its hookSpecificOutput lacks "hookEventName": "${event}"`;
  const asksPermission = claudeEvent(event).blockedBy.includes("permission");
  return wrongField(said, COMMON_FIELDS) ?? wrongField(specific, asksPermission ? PERMISSION_FIELDS : {});
}

function claudeDecision(event: string, said: JsonObject): HookVerdict {
  const { blockedBy } = claudeEvent(event);
  const specific = asObject(said.hookSpecificOutput);
  const request = asObject(specific.decision);
  const reason = lines(specific.permissionDecisionReason, request.message, said.reason, said.stopReason);
  const given: Partial<Record<Signal, boolean>> = {
    decision: said.decision === "block",
    continue: said.continue === false,
    permission: specific.permissionDecision === "deny",
    behavior: request.behavior === "deny",
    action: specific.action === "decline" || specific.action === "cancel",
  };
  // `continue: false` ends the turn: after the call in PreToolUse, and in Stop that is what was about to happen.
  if (given.continue && /Stop$|^TeammateIdle$/.test(event)) return { decision: "allow", reason };
  if (blockedBy.some((signal) => given[signal])) return { decision: "block", reason };
  // Context for the model keeps it working, as a block does.
  const context = event.endsWith("Stop") && asString(specific.additionalContext);
  if (context) return { decision: "block", reason: context };
  // With `defer`, a headless run stops before the call and leaves it to its caller.
  const asks = specific.permissionDecision === "ask" || specific.permissionDecision === "defer";
  if (asks && blockedBy.includes("permission")) return { decision: "ask", reason };
  if (given.decision || (given.continue && blockedBy.length === 0)) {
    const why =
      blockedBy.length === 0 ? `${event} cannot be blocked` : `${event} takes no "decision" from a hook's JSON`;
    return powerless({ decision: "block", reason }, why);
  }
  const isLate = given.continue && event === "PreToolUse";
  return { decision: "allow", reason: lines(isLate && "continue: false stops the agent only after the call", reason) };
}

function inCursor({ event, failsClosed }: HookHandler, output: HookOutput): HookVerdict {
  const isPermission = CURSOR_PERMISSIONS.test(event);
  const unlessNotice = (verdict: HookVerdict): HookVerdict =>
    isPermission || CURSOR_PROMPTS.test(event) ? verdict : powerless(verdict, `${event} cannot be blocked`);
  const stdout = output.stdout.trim();
  if (output.code === 2) return unlessNotice({ decision: "block", reason: stdout || output.stderr.trim() });
  const failure = failureOf(output) || (failsClosed && stdout === "" && "it printed nothing");
  if (failure) return unlessNotice(broken(failsClosed, failure, output));
  if (stdout === "") return { decision: "allow", reason: "" };

  const said = closingObject(stdout);
  const flaw = said ? wrongField(said, { permission: ["allow", "deny", "ask"] }) : "its output is not valid JSON";
  // Where it asked for permission, an answer that it cannot read is a refusal.
  if (flaw) return unlessNotice(broken(failsClosed || isPermission, flaw, output));
  return cursorDecision(event, asObject(said));
}

function cursorDecision(event: string, said: JsonObject): HookVerdict {
  const reason = lines(said.agent_message, said.user_message, said.followup_message, said.reason, said.stopReason);
  const permission = CURSOR_PERMISSIONS.test(event) ? said.permission : undefined;
  const isStop = /^(stop|subagentStop)$/.test(event);
  const refuses = said.decision === "block" || (event === "preToolUse" && said.decision === "deny");
  const isBlocked = isStop
    ? asString(said.followup_message ?? (refuses && said.reason))
    : (event === "preToolUse" || CURSOR_PROMPTS.test(event)) && (refuses || said.continue === false);
  if (isBlocked || permission === "deny") return { decision: "block", reason };
  return { decision: permission === "ask" ? "ask" : "allow", reason };
}

/** Cursor lets a hook print other things before its answer. */
function closingObject(text: string): JsonObject | undefined {
  const starts = [0, ...[...text.matchAll(/\{/g)].slice(-64).map(({ index }) => index)];
  return starts.map((start) => tryParseJson(text.slice(start))).find(isObject);
}

/** `expected` gives each field's type, or its possible values. */
function wrongField(said: JsonObject, expected: Record<string, string | unknown[]>): string | undefined {
  for (const [key, kind] of Object.entries(expected)) {
    const value = said[key];
    const isOfType = kind === "object" ? isObject(value) : typeof value === kind;
    if (value === undefined || (Array.isArray(kind) ? kind.includes(value) : isOfType)) continue;
    return `its output's "${key}" must be ${Array.isArray(kind) ? kind.join(" or ") : `of type ${kind}`}`;
  }
  return undefined;
}

function failureOf({ code, timedOut }: HookOutput): string | false {
  return timedOut ? "it passed its time limit" : code !== 0 && `it exited with ${code}`;
}

function broken(blocks: boolean, how: string, { stderr }: HookOutput): HookVerdict {
  return { decision: blocks ? "block" : "error", reason: [how, stderr.trim()].filter(Boolean).join(": ") };
}

/** A hook that tries to stop what it cannot stop is broken. */
function powerless(verdict: HookVerdict, why: string): HookVerdict {
  if (verdict.decision === "allow" || verdict.decision === "error") return verdict;
  return { decision: "error", reason: [why, verdict.reason].filter(Boolean).join(": ") };
}

function lines(...texts: unknown[]): string {
  return asStrings(texts).filter(Boolean).join("\n");
}
