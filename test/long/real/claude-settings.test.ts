// The settings that companies and their users give Claude Code. Each expectation is what the plain pinned agent does.
import { createHash, generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { AGENTS, runOn, useAgents } from "../../support/agents.js";
import { GO, listen, passOn } from "../../support/logins.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, skillWith } from "../../support/project.js";

const TOKEN = "gateway-key-123456";
const USER = "../home/.claude/settings.json";
const NO_KEY = { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined };

async function withClaude(context, script = () => ({ text: "Done." })) {
  needsBubblewrap(context);
  const project = createProject({ ...skillWith([GO]), "../home/token": TOKEN });
  const model = await useAgents(project, ["claude"], script);
  return { project, model, run: (...flags: string[]) => runOn(project, "claude", ...flags) };
}

const printing = (command: string) => (request) => (request.step ? { text: "Done." } : AGENTS.claude.shell(command));

test.for([
  ["an address and a helper", "managed-settings.json", { apiKeyHelper: "cat ~/token" }, {}],
  ["an address, in a further file", "managed-settings.d/10.json", {}, {}],
  ["an address and a token, in a further file", "managed-settings.d/10.json", {}, { ANTHROPIC_AUTH_TOKEN: TOKEN }],
])("managed settings with %s reach the gateway, and its key no command", async ([, file, more, env], context) => {
  const command = "{ env; cat /proc/*/environ /etc/claude-code/*.json /etc/claude-code/*/*; } 2>&1 | tr a-z A-Z";
  const { project, model, run } = await withClaude(
    context,
    printing(`${command} | grep -a GATEWAY-; echo ran-$((6*7))`),
  );
  Object.assign(project.env, NO_KEY);
  project.write({ [USER]: { apiKeyHelper: "cat ~/token" } });
  project.writeEtc("claude-code", { [file]: { ...more, env: { ANTHROPIC_BASE_URL: model.url, ...env } } });
  const { cases, stdout } = await run();
  expect(cases?.[0].outcome, stdout).toBe("pass");
  expect(model.requests[1].headers.authorization).toBe(`Bearer ${TOKEN}`);
  expect(model.requests[1].text).toContain("ran-42");
  expect(model.requests[1].text).not.toContain(TOKEN.toUpperCase());
});

test("a cloud's key in managed settings is closed to commands", async (context) => {
  const command = "cat /etc/claude-code/* 2>&1 | tr a-z A-Z; echo ran-$((6*7))";
  const { project, model, run } = await withClaude(context, printing(command));
  const env = { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_BASE_URL: model.url, ANTHROPIC_FOUNDRY_API_KEY: TOKEN };
  project.writeEtc("claude-code", { "managed-settings.json": { env } });
  expect((await run()).cases[0].outcome).toBe("pass");
  expect(model.requests.at(-1).text.match(/ran-42|GATEWAY-KEY/g)).toEqual(["ran-42"]);
});

test("a token in a further file of managed settings is masked", async (context) => {
  const { project, model, run } = await withClaude(context, () => ({ text: `Done. ${TOKEN}` }));
  const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_AUTH_TOKEN: TOKEN };
  project.writeEtc("claude-code", { "managed-settings.d/10.json": { env } });
  expect((await run()).checks[0].reason).toContain("Done. ‹LOGIN›");
});

test("an effort above the administrator's cap is refused", async (context) => {
  const { project, run } = await withClaude(context);
  project.writeEtc("claude-code", { "managed-settings.json": { maxEffortLevel: "medium" } });
  expect((await run("--effort", "high")).stdout).toContain("one of low, medium.");
});

const NEWEST = "claude-opus-5-6";

test.for([
  [{ modelSettings: { [NEWEST]: { effortLevel: "low" } } }, [], "low"],
  [{ maxEffortLevel: "low" }, [], "low"],
  [{ effortLevel: "xhigh" }, [], "medium"],
  [{ effortLevel: "high" }, ["--model", "claude-opus-5"], "high"],
  [{ env: { CLAUDE_CODE_EFFORT_LEVEL: "max" } }, ["--effort", "low"], "low"],
  [{ maxEffortLevel: "low" }, ["--effort", "high"], "high"],
])("with the settings %j and the flags %j, the effort is %s", async ([settings, flags, effort], context) => {
  const { project, model, run } = await withClaude(context);
  project.write({ [USER]: { model: NEWEST, ...settings } });
  await run(...flags);
  expect(model.requests[0].body.output_config.effort).toBe(effort);
});

test("what a gateway cannot take is left out, as the user's settings say", async (context) => {
  const { project, model, run } = await withClaude(context);
  const env = { DISABLE_PROMPT_CACHING: 1, CLAUDE_CODE_DISABLE_THINKING: 1, CLAUDE_CODE_ATTRIBUTION_HEADER: 0 };
  project.write({ [USER]: { env } });
  await run();
  expect(model.requests[0].body.thinking).toBeUndefined();
  expect(JSON.stringify(model.requests[0].body)).not.toMatch(/cache_control|x-anthropic-billing/);
});

test.for([
  ["VERTEX", { ANTHROPIC_VERTEX_PROJECT_ID: "p", CLOUD_ML_REGION: "us-east5" }, "VERTEX"],
  [
    "ANTHROPIC_GOOGLE_CLOUD",
    { ANTHROPIC_GOOGLE_CLOUD_PROJECT: "p", ANTHROPIC_GOOGLE_CLOUD_WORKSPACE_ID: "w" },
    "GOOGLE_CLOUD",
  ],
])("a gateway in front of %s gets the helper's key", async ([cloud, more, host], context) => {
  const { project, model, run } = await withClaude(context);
  const gateway = createServer((incoming, response) =>
    passOn(Object.assign(incoming, { url: "/v1/messages?by=gateway" }), response, model.url),
  );
  const env = {
    ...more,
    [`CLAUDE_CODE_USE_${cloud}`]: 1,
    [`CLAUDE_CODE_SKIP_${cloud}_AUTH`]: 1,
    [`ANTHROPIC_${host}_BASE_URL`]: await listen(gateway),
  };
  project.write({ [USER]: { apiKeyHelper: "cat ~/token", model: "claude-sonnet-4-6", env } });
  expect((await run()).cases[0]).toMatchObject({ outcome: "pass" });
  expect(model.requests.at(-1).path).toContain("by=gateway");
  expect(model.requests.at(-1).headers.authorization).toBe(`Bearer ${TOKEN}`);
});

test("Bedrock is signed for with the session of aws login", async (context) => {
  const { project, run } = await withClaude(context);
  const signatures: string[] = [];
  const url = await listen(
    createServer(({ headers }, response) => {
      signatures.push(headers.authorization);
      response.writeHead(403).end("{}");
    }),
  );
  const arn = "arn:aws:iam::000000000000:user/dummy";
  const keys = { accessKeyId: "ASIAOFTHELOGIN", secretAccessKey: "dummy-secret", sessionToken: "dummy-token" };
  const env = { CLAUDE_CODE_USE_BEDROCK: 1, CLAUDE_CODE_MAX_RETRIES: 0, AWS_EC2_METADATA_DISABLED: true };
  project.write({
    [USER]: { env: { ...env, AWS_REGION: "us-east-1", AWS_ENDPOINT_URL: url, ANTHROPIC_BEDROCK_BASE_URL: url } },
    "../home/.aws/config": `[default]\nlogin_session = ${arn}\n`,
    [`../home/.aws/login/cache/${createHash("sha256").update(arn).digest("hex")}.json`]: {
      accessToken: { ...keys, accountId: "000000000000", expiresAt: "2099-01-01T00:00:00Z" },
      ...{ tokenType: "aws_sigv4", clientId: "c", refreshToken: "r", idToken: "i" },
      dpopKey: generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "sec1", format: "pem" }),
    },
  });
  await run();
  expect(signatures.at(-1)).toContain("Credential=ASIAOFTHELOGIN/");
});

test.for([
  [402, "billing_error", "Payment required"],
  [422, "budget_exceeded", "Budget has been exceeded! Current cost: 10.2, Max budget: 10.0"],
])("the status %i with %s stops the run", async ([status, errorType, text], context) => {
  const { run } = await withClaude(context, () => ({ status, errorType, text }));
  expect((await run()).json.stopped).toContain(text);
});

test.for([
  [{ env: { ANTHROPIC_AUTH_TOKEN: TOKEN } }, "Check ANTHROPIC_AUTH_TOKEN"],
  [{ apiKeyHelper: "cat ~/token" }, "Run your apiKeyHelper by hand"],
  [{ apiKeyHelper: "echo Hello; cat ~/token" }, "Run your apiKeyHelper by hand"],
])("a refused login of %j names what to mend", async ([settings, advice], context) => {
  const { project, run } = await withClaude(context, () => ({ status: 401 }));
  project.env.ANTHROPIC_API_KEY = undefined;
  project.write({ [USER]: settings });
  expect((await run()).json.stopped).toContain(advice);
});

test("builtin sends a gateway its headers, and room for a long reply to a model with a name of the gateway's", async (context) => {
  const { project, model } = await withClaude(context);
  project.env.ANTHROPIC_CUSTOM_HEADERS = "X-Team: blue\nX-Route: eu";
  await project.cli("run", "--agent", "builtin", "--model", "anthropic:smart", "--judge", "none", "--trials", "1");
  expect(model.requests[0]).toMatchObject({
    headers: { "x-team": "blue", "x-route": "eu" },
    body: { max_tokens: 32_000 },
  });
});

test("builtin asks again for a shorter reply where such a model allows no long one", async (context) => {
  const { project, model } = await withClaude(context, ({ body }) =>
    body.max_tokens > 8192 ? { status: 400, text: "max_tokens must be at most 8192" } : { text: "Done." },
  );
  const flags = ["--agent", "builtin", "--model", "anthropic:small", "--judge", "none", "--trials", "1"];
  expect((await project.cli("run", ...flags)).code).toBe(0);
  expect(model.requests.map(({ body }) => body.max_tokens)).toEqual([32_000, 4096]);
});

test.for([false, true])("a dry run on Bedrock sends nothing, with managed settings: %s", async (isManaged, context) => {
  const { project, run } = await withClaude(context);
  const paths: string[] = [];
  const url = await listen(
    createServer((incoming, response) => {
      paths.push(incoming.url);
      response.writeHead(403).end("{}");
    }),
  );
  const cloud = { CLAUDE_CODE_USE_BEDROCK: "1", CLAUDE_CODE_SKIP_BEDROCK_AUTH: "1", AWS_EC2_METADATA_DISABLED: "true" };
  const env = { ...cloud, AWS_REGION: "us-east-1", AWS_ENDPOINT_URL: url, ANTHROPIC_BEDROCK_BASE_URL: url };
  project.write({ [USER]: { effortLevel: "high", env } });
  if (isManaged) project.writeEtc("claude-code", { "managed-settings.json": { env } });
  expect((await run("--dry-run")).code).toBe(0);
  expect(paths).toEqual([]);
});
