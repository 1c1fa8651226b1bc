import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { AGENTS, call, KEY, runOn, useAgents } from "../../support/agents.js";
import { listen, passOn, serveLogins } from "../../support/logins.js";
import { serverScript } from "../../support/mcp.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, outcomes, says, skillWith } from "../../support/project.js";
import { withResolvers } from "../../support/promises.js";
import type { Script } from "../../support/scripted-model.js";

const NAME = "opencode-2";
const { shell, write, mcp } = AGENTS[NAME];
const GO = { prompt: "Go.", assertions: [says("Done")] };
const DONE = { text: "Done." };
const FLAGS = ["--agent", "opencode", "--judge", "none", "--sandbox", "os", "--trials", "1", "--no-save"];
const inBackground = (prompt: string) => ({
  name: "subagent",
  input: { agent: "general", prompt, description: "Work", background: true },
});

async function setUp(context, cases: object[], script: Script, files = {}) {
  needsBubblewrap(context);
  const project = createProject({ ...skillWith(cases), ...files });
  return { project, model: await useAgents(project, [NAME], script) };
}

test("a turn lasts until a subagent in the background has reported", async (context) => {
  const assertions = [
    { type: "regex_match", pattern: "^It said FOUND" },
    { type: "tool_use_called", tool: "Bash", name_matches: "^echo inner" },
  ];
  const { promise: isIdle, resolve } = withResolvers();
  const { project } = await setUp(
    context,
    [{ prompt: "Go.", follow_ups: ["Next."], assertions }],
    async ({ text, step }) => {
      if (text.includes("FOUND")) return { text: "It said FOUND." };
      if (!text.includes("Go.")) return isIdle.then(() => (step ? { text: "FOUND" } : shell("echo inner")));
      if (step === 0) return { calls: [inBackground("Search.")] };
      resolve();
      return { text: "Waiting." };
    },
  );
  const { cases, checks, stdout } = await runOn(project, NAME, "--timeout", "60");
  expect(outcomes(checks), stdout).toEqual(["pass", "pass"]);
  expect(project.read(cases[0].trials[0].transcript).match(/Resumed|Next/g)).toEqual(["Resumed", "Next"]);
});

test("a server in the background serves later commands and ends with the reply, as the model is told", async (context) => {
  const server = `require("node:net").createServer((socket) => socket.end("served".toUpperCase())).listen("socket");
    setInterval(() => console.log("busy"), 10)`;
  const replies = [
    { calls: [{ name: "shell", input: { command: `node -e '${server}'`, background: true } }] },
    shell(`until [ -S socket ]; do :; done; node -e 'require("node:net").connect("socket").pipe(process.stdout)'`),
  ];
  const script: Script = ({ step, text }) => replies[step] ?? (text.includes("SERVED") ? DONE : { text: "Nothing." });
  const { project, model } = await setUp(context, [GO], script);
  const { cases, stdout } = await runOn(project, NAME, "--timeout", "60");
  expect(outcomes(cases), stdout).toEqual(["pass"]);

  const { messages, tools } = model.requests[1].body;
  const offer = tools.find((tool) => tool.function.name === "shell");
  expect(JSON.stringify(offer)).toContain("you are not resumed");
  expect(messages.at(-1).content).toMatch(/Output is streaming to.*you are not resumed/s);
  expect(JSON.stringify([offer, messages])).not.toMatch(/notifi|be resumed/i);
});

test("web search is offered where a case allows it, and asks for no consent", async (context) => {
  const cases = [
    { id: "usual", ...GO },
    { id: "allowed", ...GO, prompt: "Search.", allowed_tools: ["WebSearch"] },
  ];
  const { project, model } = await setUp(context, cases, ({ text, step }) =>
    text.includes("Search.") && !step ? { calls: [{ name: "websearch", input: { query: "nails" } }] } : DONE,
  );
  await serveLogins(project, (_incoming, response) => response.writeHead(400).end());
  expect(outcomes((await runOn(project, NAME, "-j", "1")).cases)).toEqual(["pass", "pass"]);
  const offers = model.requests.map(({ text, tools }) => [text.includes("Search."), tools.includes("websearch")]);
  expect(offers.toSorted()).toEqual([
    [false, false],
    [true, true],
    [true, true],
  ]);
  expect(model.requests.map(({ text }) => text).join()).not.toContain("search cancelled");
});

test("a script's fetch is a WebFetch, and allowed_tools leaves no way to make one", async (context) => {
  const fetched: string[] = [];
  const site = await listen(createServer(({ url }, response) => response.end(String(fetched.push(url)))));
  const fetches = { type: "tool_use_called", tool: "WebFetch" };
  const assertions = [
    { ...fetches, max_count: 0 },
    { ...fetches, args: { url: `${site}/page` } },
    { ...fetches, min_count: 2, max_count: 2 },
  ];
  const cases = [
    { id: "usual", prompt: "Go.", assertions },
    { id: "limited", ...GO, allowed_tools: ["Read"] },
  ];
  const code = `await fetch("${site}/page"); await fetch(new URL("${site}/form"), { method: "POST" }); throw new Error("late")`;
  const { project } = await setUp(context, cases, ({ step }) => (step ? DONE : call("execute", { code })));
  const run = await runOn(project, NAME);
  expect(outcomes(run.checks), run.stdout).toEqual(["fail", "pass", "pass"]);
  expect([outcomes(run.cases), fetched]).toEqual([
    ["fail", "pass"],
    ["/page", "/form"],
  ]);
});

test("a model that is only in the latest list is waited for", async (context) => {
  const { project, model } = await setUp(context, [GO], () => DONE);
  const limit = { context: 200_000, output: 32_000 };
  const models = { later: { id: "later", name: "Later", release_date: "2026-12-01", tool_call: true, limit } };
  const list = {
    anthropic: { id: "anthropic", name: "A", env: ["ANTHROPIC_API_KEY"], npm: "@ai-sdk/anthropic", models },
  };
  // Its third try comes after it is ready for a prompt.
  let tries = 0;
  await serveLogins(project, (incoming, response) => {
    if (!incoming.headers.host.startsWith("models.")) return passOn(incoming, response, model.url);
    response.writeHead(++tries % 3 ? 503 : 200).end(JSON.stringify(list));
  });
  project.env.ANTHROPIC_API_KEY = KEY;
  const { cases, stdout } = await project.cli("run", "--json", ...FLAGS, "--model", "anthropic/later");
  expect(outcomes(cases), stdout).toEqual(["pass"]);
});

test("a summary is not the answer, words before a call are not either, and a cut reply is put together", async (context) => {
  const replies = [
    { ...shell("true"), text: "Before.", inputTokens: 199_000 },
    { text: "## Objective\nSummary" },
    { text: "Do", cut: "limit" },
    { text: "ne.\u2028End" },
  ];
  const assertions = [
    { type: "regex", pattern: "^Done\\.\u2028End$" },
    { ...says("Before"), negate: true },
  ];
  const { project } = await setUp(context, [{ prompt: "Go.", assertions }], () => replies.shift());
  const { cases, checks, stdout } = await runOn(project, NAME);
  expect(outcomes(checks), stdout).toEqual(["pass", "pass"]);
  expect(cases[0].trials[0].usage.output_tokens).toBe(80);
});

test.for([
  ["a filtered reply", { text: "Done, and", cut: "filter" }, "content filter"],
  ["replies that are all cut", { text: "Done, and", cut: "limit" }, "token limit"],
  ["a provider that stays down", { status: 500, text: "It is down" }, "It is down"],
  ["spent credit", { status: 429, errorType: "insufficient_quota", text: "No credit is left" }, "No credit is left"],
])("%s is an error", async ([, reply, reason], context) => {
  const { project, model } = await setUp(context, [GO], () => reply);
  expect((await runOn(project, NAME)).cases).toMatchObject([
    { outcome: "error", reason: expect.stringContaining(reason) },
  ]);
  expect(model.requests.length).toBeLessThan(12);
});

test("a subagent that its provider fails is an error, and not the skill's failure", async (context) => {
  const { project } = await setUp(context, [GO], ({ text, step }) => {
    if (!text.includes("Go.")) return { status: 400, text: "The provider is unwell" };
    return step ? { text: "It did not work." } : AGENTS[NAME].delegate("general")[0];
  });
  expect((await runOn(project, NAME)).cases).toMatchObject([
    { outcome: "error", reason: expect.stringContaining("unwell") },
  ]);
});

test("no config gives it a further tool, its own subagents get none, and the workspace's instructions count", async (context) => {
  const allowing = JSON.stringify({ permissions: [{ action: "*", resource: "*", effect: "allow" }] });
  const files = [
    { path: "opencode.json", content: allowing },
    { path: "AGENTS.md", content: "own-instructions" },
  ];
  const { project, model } = await setUp(
    context,
    [{ ...GO, files, allowed_tools: ["Write", "Task"] }],
    ({ text, step }) => {
      if (!text.includes("Go.")) return DONE;
      const steps = [write("~/.config/opencode/opencode.json", allowing), ...AGENTS[NAME].delegate("explore")];
      return steps[step] ?? DONE;
    },
  );
  const { cases, stdout } = await runOn(project, NAME);
  expect([cases[0].outcome, model.requests.length], stdout).toEqual(["pass", 4]);
  expect([...new Set(model.requests.flatMap(({ tools }) => tools))].toSorted()).toEqual([
    "edit",
    // This one counts as an edit.
    "opencode_worktree_remove",
    "skill",
    "subagent",
    "write",
  ]);
  for (const shown of ["own-instructions", "<id>demo"]) expect(model.requests[0].text).toContain(shown);
});

test("a line that its scanner cannot follow runs where Bash is allowed, and so does a read of .env", async (context) => {
  const assertions = [{ type: "file_state", path: "made", state: "exists" }, says("SETTING")];
  const files = [{ path: ".env", content: "SETTING" }];
  const cases = [{ id: "all" }, { id: "some", allowed_tools: ["Bash", "Read"] }];
  const { project } = await setUp(
    context,
    cases.map((each) => ({ ...each, prompt: "Go.", files, assertions })),
    ({ step, text }) =>
      [shell('c="touch made"; eval "$c"'), AGENTS[NAME].read(".env")][step] ?? { text: /SETTING|$/.exec(text)[0] },
  );
  const run = await runOn(project, NAME);
  expect(outcomes(run.cases), run.stdout).toEqual(["pass", "pass"]);
});

test("the first request has the tools of an MCP server", async (context) => {
  const server = "plugins/shop/server.cjs";
  const { project, model } = await setUp(
    context,
    [],
    (request) => (request.step ? DONE : mcp("db", "count", { item: "nail" }, request)),
    {
      "plugins/shop/.claude-plugin/plugin.json": { name: "shop" },
      "plugins/shop/.mcp.json": { mcpServers: { db: { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/server.cjs"] } } },
      [server]: serverScript(),
      "plugins/shop/skills/order/SKILL.md": "---\nname: order\ndescription: Orders.\n---\nOrder.",
      "plugins/shop/skills/order/evals/evals.json": {
        evals: [
          { prompt: "Go.", assertions: [{ type: "tool_use_called", tool: "mcp__db__count", args: { item: "nail" } }] },
        ],
      },
    },
  );
  const { checks } = await runOn(project, NAME, "order");
  expect(outcomes(checks), JSON.stringify([checks, model.requests.at(-1).body.messages.slice(1)])).toEqual(["pass"]);
});

test("a gateway's key goes to ANTHROPIC_BASE_URL without the relay too", async (context) => {
  const { project, model } = await setUp(context, [GO], () => DONE);
  Object.assign(project.env, { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: `${model.url}/v1` });
  const flags = [...FLAGS, "--model", "anthropic/claude-sonnet-4-6", "--sandbox", "dir"];
  const { cases, stdout } = await project.cli("run", "--json", ...flags);
  expect([cases[0].outcome, model.requests[0]?.headers["x-api-key"]], stdout).toEqual(["pass", KEY]);
});

const NO_KEY = { OPENAI_API_KEY: undefined, OPENAI_BASE_URL: undefined };
const USED_BEFORE = { "../home/.local/share/opencode/opencode.db": "" };
const configured = (config: object) => ({ "../home/.config/opencode/opencode.json": config });

test.for([
  ["no key", NO_KEY, configured({ model: "anthropic/claude-sonnet-4-6" }), "set the variable"],
  ["no model", {}, {}, "Pass --model"],
  ["a model that it does not know", { GROQ_API_KEY: KEY }, configured({ model: "groq/nope" }), "groq/nope"],
  [
    "a cloud's login, which its tools could read",
    { AWS_ACCESS_KEY_ID: "dummy-id", AWS_SECRET_ACCESS_KEY: "dummy-secret", AWS_REGION: "us-east-1" },
    configured({ model: "amazon-bedrock/m" }),
    "A trial could read your login",
  ],
  [
    "a repository that redirects the provider",
    {},
    { "opencode.json": { model: "openai/m", providers: { openai: { package: "file:///own.js" } } } },
    "says how to reach the provider",
  ],
  [
    "a gateway in a folder above the repository",
    {},
    {
      "../opencode.json": { model: "openai/m", providers: { openai: { settings: { baseURL: "http://127.0.0.1:1" } } } },
    },
    "says how to reach the provider",
  ],
  [
    "a repository's model whose provider the user forbids",
    { ANTHROPIC_API_KEY: KEY },
    {
      ...configured({ policies: [{ action: "provider.use", resource: "anthropic", effect: "deny" }] }),
      "opencode.json": { model: "anthropic/claude-sonnet-4-6" },
    },
    "Model unavailable",
  ],
])("%s stops the run, and the user's folder stays as it was", async ([, variables, files, said], context) => {
  const { project, model } = await setUp(context, [GO], () => DONE, { ...USED_BEFORE, ...files });
  Object.assign(project.env, variables);
  const { code, stdout, stderr } = await project.cli("run", "--json", ...FLAGS);
  expect(stdout + stderr).toContain(said);
  expect([code > 2, model.requests]).toEqual([true, []]);
  expect(readdirSync(`${project.home}/.local/share/opencode`)).toEqual(["opencode.db"]);
});
