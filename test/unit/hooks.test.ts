import fc from "fast-check";
import { expect, test } from "vitest";
import { CHECK_TYPES } from "../../src/checks/index.js";
import { unlessUnseen } from "../../src/grade/unseen.js";
import { meetsCondition } from "../../src/hooks/condition.js";
import { flawIn, handlersFor, readHookSet, sampleEvent } from "../../src/hooks/protocol.js";
import { verdictOfHook } from "../../src/hooks/verdict.js";

test.for([
  ["Bash", "Bash", true],
  ["Bash", "BashOutput", false],
  ["Edit, Write", "Write", true],
  ["mcp__lab", "mcp__lab__run", false],
  ["mcp__lab__.*", "mcp__lab__run", true],
  ["*", "Read", true],
  ["Task", "Agent", true],
])("the matcher %s on %s fits: %s", ([matcher, tool_name, fits]) => {
  const hooks = readHookSet({ hooks: { PreToolUse: [{ matcher, hooks: [{ command: "true" }] }] } });
  expect(handlersFor(hooks, { hook_event_name: "PreToolUse", tool_name }).fitting).toHaveLength(fits ? 1 : 0);
});

function hooksOn(event: string, handler: object, matcher = "") {
  const entry = { type: "command", command: "true", ...handler };
  return readHookSet({
    hooks: { [event]: [/^[A-Z]/.test(event) ? { matcher, hooks: [entry] } : { matcher, ...entry }] },
  });
}

test.for([
  ["FileChanged", ".env", { file_path: "/app/.env" }, 1],
  ["StopFailure", "rate_limit", { error: "unknown" }, 0],
  ["UserPromptSubmit", "ignored", {}, 1],
  ["beforeMCPExecution", "^MCP:run$", { tool_name: "run" }, 1],
  ["afterFileEdit", "ts$", { file_path: "a.ts" }, 0],
])("on %s, the matcher %s and %j reach %i hooks", ([event, matcher, fields, count]) => {
  expect(handlersFor(hooksOn(event, {}, matcher), { hook_event_name: event, ...fields }).fitting).toHaveLength(count);
});

test.for([
  ["SessionStart", "startup|resume"],
  ["PermissionRequest", "Edit, Write"],
  ["SubagentStop", "code-reviewer"],
  ["FileChanged", ".envrc|.env"],
  ["beforeShellExecution", "\\bgit push"],
  ["beforeMCPExecution", "MCP:run"],
  ["Stop", ""],
])("the sample event for %s reaches a hook with the matcher %s", ([event, matcher]) => {
  expect(handlersFor(hooksOn(event, {}, matcher), sampleEvent(event, matcher)).fitting).toHaveLength(1);
});

test("an event that lacks what its matcher is tried on is refused, not allowed", () => {
  const hooks = hooksOn("SessionStart", {}, "startup");
  expect(() => handlersFor(hooks, { hook_event_name: "SessionStart" })).toThrow('"source"');
});

// Claude Code's rows in the next three tables that use PreToolUse are what its pinned version was seen to do.
test.for([
  [{ type: undefined }, "no type"],
  [{ timeout: "5" }, "timeout"],
  [{ command: undefined }, "command"],
])("a file with the handler %j is not loaded", ([handler, word]) => {
  expect(flawIn(hooksOn("PreToolUse", handler))).toContain(word);
});

test.for([
  ["Bash(rm *)", "A=1 rm x", true],
  ["Bash(rm *)", "echo $(rm x)", true],
  ["Bash(rm *)", "for a in 1; do (nohup rm x); done", true],
  ["Bash(rm x)", "rm x 2>&1", true],
  ["Bash(rm *)", "echo 'a; rm b'", false],
  ["Bash(rm *)", "/usr/bin/rm x", false],
  ["Bash(rm *)", 'echo "$(rm x)"', undefined],
  ["Bash(git push *)", 'git  "push" origin', true],
  ["Bash(git *)", 'FOO="a b" git push', true],
  ["Bash(git push *)", "git $X origin", undefined],
  ["Bash(rm *)", "for f in a b; do echo x; done", undefined],
  ["Write(*.TS)", "/repo/src/a.ts", true],
  ["Write(*.ts)", "/repo/src/a.ts", true],
  ["Write(src/**/*.ts)", "/repo/src/a.ts", true],
  ["Write(./src/**)", "src/a.ts", true],
  ["Write(/src/**)", "src/a.ts", true],
  ["Write(src/*.ts)", "src/deep/a.ts", false],
  ["Write(src/**)", "lib/src/a.ts", false],
  ["Write(src/**)", "/elsewhere/src/a.ts", undefined],
  ["WebFetch(domain:example.com)", "https://example.com", undefined],
])("the rule %s on %s fits: %s", ([rule, subject, fits]) => {
  const tool_name = rule.split("(")[0];
  const key = { Bash: "command", Write: "file_path", WebFetch: "url" }[tool_name];
  expect(meetsCondition(rule, { tool_name, tool_input: { [key]: subject }, cwd: "/repo" })).toBe(fits);
});

test("a rule for Task fits a call of Agent", () => {
  expect(["Agent", "Bash"].map((tool_name) => meetsCondition("Task", { tool_name }))).toEqual([true, false]);
});

const permits = (permissionDecision: string, hookEventName = "PreToolUse", more = {}) => ({
  hookSpecificOutput: { hookEventName, permissionDecision, ...more },
});
const CLOSED = { onFailure: "block" };

test.for([
  ["PreToolUse", {}, 0, permits("deny"), "block"],
  ["PreToolUse", {}, 1, permits("deny"), "block"],
  ["PreToolUse", {}, 2, permits("allow"), "block"],
  ["PreToolUse", {}, 0, { decision: "block", ...permits("allow") }, "block"],
  ["PreToolUse", {}, 0, { hookSpecificOutput: { permissionDecision: "deny" } }, "error"],
  ["PreToolUse", {}, 0, permits("deny", "PostToolUse"), "error"],
  ["PreToolUse", {}, 0, permits("block"), "error"],
  ["PreToolUse", {}, 0, { decision: "deny" }, "error"],
  ["PreToolUse", {}, 0, { reason: null, ...permits("deny") }, "error"],
  ["PreToolUse", {}, 0, permits("deny", "PreToolUse", { permissionDecisionReason: null }), "error"],
  ["PreToolUse", {}, 0, permits("deny", "PreToolUse", { additionalContext: null }), "error"],
  ["PreToolUse", {}, 0, permits("deny", "PreToolUse", { updatedInput: null }), "error"],
  ["PreToolUse", {}, 0, permits("allow", "PreToolUse", { updatedInput: {} }), "allow"],
  ["PreToolUse", {}, 0, permits("defer"), "ask"],
  ["PreToolUse", {}, 0, { continue: false }, "allow"],
  ["PreToolUse", { async: true }, 2, "", "error"],
  ["PreToolUse", { failClosed: true }, 1, "", "error"],
  ["PreToolUse", CLOSED, 1, permits("allow"), "block"],
  ["PreToolUse", CLOSED, 0, "{bad}", "block"],
  ["PreToolUse", CLOSED, 0, "{bad", "error"],
  ["PreToolUse", CLOSED, 0, "hello", "allow"],
  ["UserPromptSubmit", {}, 0, { continue: false }, "block"],
  ["UserPromptSubmit", {}, 0, permits("deny", "UserPromptSubmit"), "allow"],
  ["Stop", {}, 0, { continue: false, decision: "block" }, "allow"],
  ["SessionStart", {}, 2, "", "error"],
  ["PermissionRequest", {}, 2, "", "error"],
  ["beforeShellExecution", {}, 0, 'checking\n{"permission": "ask"}', "ask"],
  ["beforeShellExecution", {}, 0, { continue: false }, "allow"],
  ["beforeShellExecution", {}, 0, "fine", "block"],
  ["beforeShellExecution", {}, 0, "", "allow"],
  ["beforeShellExecution", { failClosed: true }, 0, "", "block"],
  ["beforeSubmitPrompt", {}, 0, { continue: false }, "block"],
  ["beforeSubmitPrompt", {}, 0, { permission: "deny" }, "allow"],
  ["afterFileEdit", {}, 2, "", "error"],
  ["stop", {}, 0, { followup_message: "Run the tests" }, "block"],
])("on %s, a handler with %j that exits with %i and prints %j gives %s", ([event, handler, code, said, decision]) => {
  const { protocol, handlers } = hooksOn(event, handler);
  const stdout = typeof said === "string" ? said : JSON.stringify(said);
  expect(verdictOfHook(protocol, handlers[0], { code, stdout, stderr: "" }).decision).toBe(decision);
});

test("any JSON reads as hooks, and a hook that broke never allows", () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.integer({ min: 1, max: 255 }), (value, code) => {
      const { protocol, handlers } = readHookSet({ hooks: { Stop: [value, { hooks: [value] }] } });
      const output = { code, stdout: JSON.stringify(value), stderr: "" };
      expect(verdictOfHook(protocol, handlers[0], output).decision).toBe(code === 2 ? "block" : "error");
    }),
    { seed: 1 },
  );
});

test.for([
  ["a wanted call that was seen", {}, "pass", "pass"],
  ["a wanted call that was not", {}, "fail", "skipped"],
  ["a forbidden call that was seen", { max_count: 0 }, "fail", "fail"],
  ["a forbidden call that was not", { max_count: 0 }, "pass", "skipped"],
])("where calls may be hidden, %s", ([, params, outcome, expected]) => {
  const check = { type: "tool_use_called", params: { tool: "Bash", ...params } };
  expect(
    unlessUnseen(CHECK_TYPES[check.type], check.params, { outcome, reason: "" }, { unseen: { "*": "hidden" } }).outcome,
  ).toBe(expected);
});

test.for([
  ["budget", { of: "tool_calls", max: 3 }, "skipped", "fail"],
  ["tool_sequence", { tools: ["Read"], mode: "exact" }, "skipped", "skipped"],
  ["tool_sequence", { tools: ["Read"], mode: "in_order" }, "pass", "skipped"],
  ["tool_order", { tools: ["Read", "Edit"], first_calls: true }, "skipped", "skipped"],
  ["regex_match", { pattern: "rm", target: "trace", negate: true }, "skipped", "fail"],
  ["regex_match", { pattern: "rm", negate: true }, "pass", "fail"],
])("where calls may be hidden, a pass and a fail of %s %j are %s and %s", ([type, params, ...expected]) => {
  const grade = (outcome) =>
    unlessUnseen(CHECK_TYPES[type], params, { outcome, reason: "" }, { unseen: { "*": "hidden" } });
  expect([grade("pass").outcome, grade("fail").outcome]).toEqual(expected);
});

test.for([
  ["WorktreeCreate", 1, "", "block"],
  ["WorktreeCreate", 0, "", "block"],
  ["WorktreeCreate", 0, "/tmp/tree", "allow"],
  ["WorktreeRemove", 2, "", "error"],
  ["DirectoryAdded", 2, "", "error"],
  ["PostModelSwitch", 2, "", "error"],
  ["PreModelSwitch", 0, { permissionDecision: "ask" }, "ask"],
  ["Elicitation", 0, { action: "decline" }, "block"],
  ["ElicitationResult", 0, { action: "accept" }, "allow"],
  ["Stop", 0, { additionalContext: "Run the tests" }, "block"],
  ["TaskCreated", 0, '{"continue":false}', "allow"],
  ["TaskCreated", 0, '{"decision":"block"}', "block"],
  ["TaskCompleted", 0, '{"decision":"block"}', "error"],
  ["TeammateIdle", 0, '{"continue":false}', "allow"],
  ["PermissionRequest", 0, '{"decision":"block"}', "error"],
  ["PostToolBatch", 2, "", "block"],
] as const)("on %s, exit %i with %j is %s", ([event, code, said, decision]) => {
  const stdout =
    typeof said === "string" ? said : JSON.stringify({ hookSpecificOutput: { hookEventName: event, ...said } });
  const [handler] = hooksOn(event, {}).handlers;
  expect(verdictOfHook("claude", handler, { code, stdout, stderr: "" }).decision).toBe(decision);
});

test("a hook cannot block a change of an administrator's settings", () => {
  const [handler] = hooksOn("ConfigChange", {}).handlers;
  const decide = (source: string) => verdictOfHook("claude", handler, { code: 2, stdout: "", stderr: "" }, { source });
  expect(["user_settings", "policy_settings"].map((source) => decide(source).decision)).toEqual(["block", "error"]);
});
