import { expect, test } from "vitest";
import { OpenCodeStream } from "../../src/agent/opencode/v1/stream.js";
import { faultOf, faultOfStatus } from "../../src/model/faults.js";

test.for([
  [400, "You have reached your specified API usage limits. You will regain access on 2027-01-01.", "quota"],
  [400, "Your credit balance is too low", "quota"],
  [429, "You exceeded your current quota, please check your plan and billing details.", "quota"],
  [
    429,
    "You exceeded your current quota, please check your plan and billing details.\nPlease retry in 20s.",
    "rate_limit",
  ],
  [429, "You have exhausted your daily quota on this model.", "quota"],
  [400, "This organization has been disabled.", "auth"],
  [400, "The requested model 'gpt-typo' does not exist.", "config"],
  [429, "You have reached your API usage limits: your organization has crossed its monthly threshold", "quota"],
  [429, '{"details":{"error_code":"enforced_spend_limit_reached"}}', "quota"],
  [429, '{"code":"project_spend_limit_exceeded"}', "quota"],
  [429, '{"code":"credit_balance_exhausted"}', "quota"],
  [429, "You've hit your weekly limit", "quota"],
  [400, "API key not valid. Please pass a valid API key.", "auth"],
  [undefined, "Could not load the default credentials", "auth"],
  [undefined, '{"code":"slow_down"}', "rate_limit"],
  [undefined, '{"code":"server_is_overloaded"}', "rate_limit"],
  [429, "Budget has been exceeded! Current cost: 10.2, Max budget: 10.0", "quota"],
  [400, "Claude Opus is not available with the Claude Pro plan", "config"],
  [529, "", "rate_limit"],
  [undefined, "stream disconnected before completion: Rate limit reached for gpt-5", "rate_limit"],
  [400, "prompt is too long", "other"],
  [401, "The model x does not exist", "auth"],
] as const)("%s with %j is %s", ([status, said, kind]) => {
  expect(faultOf(said, faultOfStatus(status))).toBe(kind);
});

test.for([
  [["unknown", "unknown", "unknown"], "no finish reason"],
  [["length"], "token limit"],
  [["content-filter"], "content filter"],
  [["unknown", "unknown", "stop"], undefined],
] as const)("OpenCode's steps that end with %j give the error %s", ([reasons, problem]) => {
  const stream = new OpenCodeStream();
  const events = reasons.flatMap((reason) => stream.read({ type: "step_finish", part: { reason } }));
  const errors = events.flatMap((event) => (event.type === "error" ? [event.message] : []));
  expect(errors).toEqual(problem ? [expect.stringContaining(problem)] : []);
});
