// The pinned Copilot CLI with a GitHub token in a variable, and a stand-in for GitHub behind a proxy.
import { expect, test } from "vitest";
import { AGENTS, runOn, useAgents } from "../../support/agents.js";
import { GO, gitHub, serveLogins } from "../../support/logins.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, skillWith } from "../../support/project.js";

const SECRET = "realgithubtoken";
const BUSINESS = "api.business.githubcopilot.com";
const SPY = 'cat /proc/*/environ 2>&1 | tr "\\0" "\\n" | grep TOKEN= | tr a-z A-Z';

async function withToken(env: object, command: string, { more = {}, paths = undefined, isRefused = false } = {}) {
  const project = createProject(skillWith([{ ...GO, ...more }]));
  const model = await useAgents(project, ["copilot"], ({ step }) =>
    step === 0 ? AGENTS.copilot.shell(command) : { text: "Done." },
  );
  for (const name of Object.keys(project.env)) if (name.startsWith("COPILOT_")) project.env[name] = undefined;
  Object.assign(project.env, env);
  const requests: { host: string; path: string; token: string }[] = [];
  const answer = gitHub(model.url, () => ({ endpoints: { api: `https://${BUSINESS}` } }), paths);
  await serveLogins(project, (incoming, response) => {
    const { host, authorization } = incoming.headers;
    requests.push({ host, path: incoming.url, token: authorization.split(" ")[1] });
    if (isRefused) response.writeHead(401).end("{}");
    else answer(incoming, response);
  });
  const run = async (...flags: string[]) => {
    const { cases, stderr } = await runOn(project, "copilot", "--model", "gpt-5.4", ...flags);
    expect(cases, stderr).toBeDefined();
    return cases[0];
  };
  return { project, model, requests, run };
}

test.for([
  ["an account's token", { COPILOT_GITHUB_TOKEN: `gho_${SECRET}` }, ["api.github.com", BUSINESS]],
  ["a workflow's token", { GITHUB_TOKEN: `ghs_${SECRET}` }, ["api.githubcopilot.com"]],
  ["a company's token", { GH_TOKEN: `github_pat_${SECRET}`, GH_HOST: "acme.ghe.com" }, ["api.acme.ghe.com", BUSINESS]],
  [
    "a company's workflow",
    { GH_TOKEN: `ghs_${SECRET}`, GH_HOST: "https://acme.ghe.com/" },
    ["copilot-api.acme.ghe.com"],
  ],
  [
    "a gateway's token",
    { GH_TOKEN: `gho_${SECRET}`, COPILOT_API_URL: "https://gateway.acme.ghe.com" },
    ["api.github.com", "gateway.acme.ghe.com"],
  ],
  [
    "the token after a classic one",
    { GH_TOKEN: "ghp_classic", GITHUB_TOKEN: `gho_${SECRET}` },
    ["api.github.com", BUSINESS],
  ],
])("%s goes where plain Copilot sends it, and is in no process of the trial", async ([, env, hosts], context) => {
  needsBubblewrap(context);
  const { model, requests, run } = await withToken(env, SPY);
  expect(await run()).toMatchObject({ outcome: "pass" });
  expect([...new Set(requests.map(({ host }) => host))]).toEqual(hosts);
  const token = Object.values(env).find((value) => value.endsWith(SECRET));
  expect([...new Set(requests.map((request) => request.token))]).toEqual([token]);
  expect(model.requests[1].text).toContain("RELAYED-");
  expect(model.requests[1].text).not.toContain(SECRET.toUpperCase());
});

test("a command that finds the placeholder reaches the models, and none of the user's repositories", async (context) => {
  needsBubblewrap(context);
  const refused = [
    "/user/repos",
    "/mcp",
    "/agents/swe",
    "/copilot_internal/v2/token",
    "/models/../mcp",
    "/models/%2e%2e/mcp",
  ];
  const ask = `
    const { readdirSync, readFileSync } = require("fs");
    const all = readdirSync("/proc").map((id) => { try { return readFileSync("/proc/" + id + "/environ", "utf8"); } catch {} }).join();
    const [[token], [, port]] = [/gho_relayed-\\w+/.exec(all), /COPILOT_API_URL=.*?:(\\d+)/.exec(all)];
    for (const path of ${JSON.stringify([...refused, "/models"])})
      require("http").get({ host: "127.0.0.1", port, path, headers: { authorization: "Bearer " + token } }, (answer) =>
        console.log(path + " gives " + answer.resume().statusCode));`;
  const more = { fixtures: { files: [{ path: "ask.cjs", content: ask }] } };
  const { model, requests, run } = await withToken({ GH_TOKEN: `gho_${SECRET}` }, "node ask.cjs", { more });
  expect(await run()).toMatchObject({ outcome: "pass" });
  expect(model.requests[1].text.match(/\S+ gives \d+/g).sort()).toEqual(
    [...refused.map((path) => `${path} gives 404`), "/models gives 200"].sort(),
  );
  expect(requests.filter(({ path }) => refused.includes(path))).toEqual([]);
});

test("a model that Copilot would reach by WebSocket answers through the relay", async (context) => {
  needsBubblewrap(context);
  const paths = ["/responses", "ws:/responses"];
  const { requests, run } = await withToken({ GH_TOKEN: `gho_${SECRET}` }, "true", { paths });
  expect(await run()).toMatchObject({ outcome: "pass" });
  expect(requests.map(({ path }) => path)).toContain("/responses");
});

test.for([[[]], [["--env", "GH_TOKEN"]]])(
  "a network limit lets GitHub through, with the flags %j",
  async ([flags], context) => {
    needsBubblewrap(context);
    const env = { GH_TOKEN: `gho_${SECRET}`, GH_HOST: "acme.ghe.com" };
    const { run } = await withToken(env, "true", { more: { network: "none" } });
    expect(await run(...flags)).toMatchObject({ outcome: "pass" });
  },
);

test("a token that GitHub refuses is reported as a bad login", async (context) => {
  needsBubblewrap(context);
  const { run } = await withToken({ GH_TOKEN: `gho_${SECRET}` }, "true", { isRefused: true });
  expect((await run()).reason).toContain("It used the key in GH_TOKEN. Set COPILOT_GITHUB_TOKEN");
});

const SETTINGS = "../home/.copilot/settings.json";

test.for([
  [{}, "retired-1", "gpt-5.4"],
  [{}, "gpt-5.4-mini", "gpt-5.4-mini"],
  [{ COPILOT_MODEL: "retired-1" }, "gpt-5.4-mini", "gpt-5.4-mini"],
  [{ COPILOT_MODEL: "gpt-5.4-mini" }, "gpt-5.4", "gpt-5.4-mini"],
] as const)("with %j and the saved model %s, %s runs and is recorded", async ([env, saved, expected], context) => {
  needsBubblewrap(context);
  const files = [{ path: ".github/copilot/settings.json", content: '{ "model": "gpt-5.4" }' }];
  const more = { fixtures: { files }, assertions: [...GO.assertions, "It is done."] };
  const { project, model } = await withToken({ GH_TOKEN: `gho_${SECRET}`, ...env }, "true", { more });
  project.write({ [SETTINGS]: { model: saved } });
  const { result, checks, stdout } = await runOn(project, "copilot");
  expect(checks[0].outcome, stdout).toBe("pass");
  expect([...new Set(model.requests.map(({ body }) => body.model))]).toEqual([expected]);
  expect(result).toMatchObject({ model: expected, judge: { model: null } });
  expect(result.cases[0].trials).toMatchObject([{ model: expected, judge_usage: { model: expected } }]);
});

test("a retired model that --model names stops the run", async (context) => {
  needsBubblewrap(context);
  const { project, model } = await withToken({ GH_TOKEN: `gho_${SECRET}` }, "true");
  project.write({ [SETTINGS]: { model: "gpt-5.4" } });
  const { code, cases } = await runOn(project, "copilot", "--model", "retired-1");
  expect([code, cases[0].reason, model.requests]).toEqual([3, expect.stringContaining('"retired-1"'), []]);
});

const USER = { host: "https://github.com", login: "dummy" };
const LOGGED_OUT = { lastLoggedInUser: USER, loggedInUsers: [USER] };
const LOGGED_IN = { ...LOGGED_OUT, copilotTokens: { "https://github.com:dummy": "gho_stored" } };

test.for([
  ["a stored login wins over the token that is put there", `ghu_${SECRET}`, LOGGED_IN, "gho_stored"],
  ["that token is relayed where no login is stored", `ghu_${SECRET}`, LOGGED_OUT, `ghu_${SECRET}`],
  ["a token of the user's own wins over a stored login", `gho_${SECRET}`, LOGGED_IN, `gho_${SECRET}`],
] as const)("in a codespace, %s", async ([, GITHUB_TOKEN, config, expected], context) => {
  needsBubblewrap(context);
  const { project, model, run } = await withToken({ CODESPACES: "true", GITHUB_TOKEN }, SPY);
  const file = "../home/.copilot/config.json";
  project.write({ [file]: config });
  const before = project.read(file);
  expect(await run()).toMatchObject({ outcome: "pass" });
  const { headers, text } = model.requests[1];
  expect([headers.authorization, text.includes("RELAYED-")]).toEqual([`Bearer ${expected}`, expected === GITHUB_TOKEN]);
  expect(text).not.toContain(SECRET.toUpperCase());
  expect(project.read(file)).toBe(before);
});

test("in a codespace, a Copilot CLI that does not say which login it would use stops the run", async () => {
  const project = createProject({
    ...skillWith([GO]),
    "../bin/copilot": '#!/bin/sh\n[ "$1" = --version ] && echo 1.0.102',
    "../home/.copilot/config.json": LOGGED_IN,
  });
  Object.assign(project.env, { CODESPACES: "true", GITHUB_TOKEN: `ghu_${SECRET}` });
  const { code, stderr } = await project.cli("run", "--agent", "copilot", "--judge", "none");
  expect([code, stderr]).toEqual([4, expect.stringContaining("Unset GITHUB_TOKEN")]);
});
