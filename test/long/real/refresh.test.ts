// A subscription whose token has expired, with a stand-in for the login service behind a proxy on loopback.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runOn, useAgents } from "../../support/agents.js";
import { SCOPES, serveLogins } from "../../support/logins.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, outcomes, says, skillWith } from "../../support/project.js";

const CASES = [1, 2].map((id) => ({ id, prompt: `Go ${id}.`, assertions: [says("Done")] }));

test("the trials of two runs refresh Claude Code's token once, and leave only the new token behind", async (context) => {
  needsBubblewrap(context);
  const project = createProject(skillWith(CASES));
  const refreshes = await serveLogins(project);
  const expiry = (expiresAt: number) => ({
    "../home/.claude/.credentials.json": {
      claudeAiOauth: { accessToken: "old-access", refreshToken: "old-refresh", expiresAt, scopes: SCOPES },
    },
  });
  project.write(expiry(1));
  const model = await useAgents(project, ["claude"], () => ({ text: "Done." }));
  project.env.ANTHROPIC_API_KEY = undefined;
  const runs = await Promise.all([1, 2].map(() => runOn(project, "claude", "--no-cache")));
  for (const run of runs) expect(outcomes(run.cases), run.stdout).toEqual(["pass", "pass"]);
  expect(model.requests.map(({ headers }) => headers.authorization)).toEqual(Array(4).fill("Bearer new-access"));
  expect(refreshes).toEqual([expect.stringContaining("old-refresh")]);
  expect(readFileSync(join(project.home, ".claude/.credentials.json"), "utf8")).toContain("new-refresh");
  expect(readdirSync(join(project.home, ".claude"))).toEqual([".credentials.json"]);
  expect(project.list("../tmp")).toEqual([]);
});

const jwt = (claims: object) => `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.c2ln`;
const EXPIRED = {
  codex: (url: string) => ({
    "../home/.codex/auth.json": {
      tokens: { id_token: jwt({}), access_token: jwt({ exp: 1 }), refresh_token: "old-refresh", account_id: "me" },
      last_refresh: "2020-01-01T00:00:00Z",
    },
    "../home/.codex/config.toml": `model_provider = "a"
      model_providers.a = { name = "a", base_url = "${url}/v1", requires_openai_auth = true }`,
  }),
  opencode: () => ({
    "../home/.local/share/opencode/auth.json": {
      openai: { type: "oauth", access: "old-access", refresh: "old-refresh", expires: 1 },
    },
    "../home/.config/opencode/opencode.json": {
      model: "openai/gpt-5.5",
      provider: { openai: { models: { "gpt-5.5": {} } } },
    },
  }),
};

test.for(Object.keys(EXPIRED))("the trials of two runs spend %s's refresh token once", async (name, context) => {
  needsBubblewrap(context);
  const project = createProject(skillWith(CASES.slice(0, 1)));
  const model = await useAgents(project, [name], ({ headers }) =>
    headers.authorization === "Bearer new-access" ? { text: "Done." } : { status: 401 },
  );
  // OpenCode takes such a login to ChatGPT's own address.
  const refreshes = await serveLogins(project, ({ url, headers }, response) => {
    if (!url?.endsWith("/responses") || headers.authorization !== "Bearer new-access")
      return void response.writeHead(404).end();
    const item = { type: "message", id: "1" };
    const events = [
      { type: "response.output_item.added", output_index: 0, item },
      { type: "response.output_text.delta", item_id: item.id, delta: "Done." },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { usage: { input_tokens: 1, output_tokens: 1 } } },
    ];
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
  });
  project.env.OPENAI_API_KEY = project.env.OPENAI_BASE_URL = undefined;
  const files = EXPIRED[name](model.url);
  project.write(files);
  const flags = ["--agent", name, "--judge", "none", "--sandbox", "os", "--trials", "1", "--no-save", "--no-cache"];
  const runs = await Promise.all([1, 2].map(() => project.cli("run", "--json", ...flags)));
  expect(refreshes).toEqual([expect.stringContaining("old-refresh")]);
  for (const run of runs) expect(outcomes(run.cases), run.cases[0].reason).toEqual(["pass"]);
  const [login] = Object.keys(files);
  expect(project.read(login)).toContain("new-refresh");
  expect(project.exists(`${login}.refreshing`)).toBe(false);
});

test("Codex's token is refreshed where only a profile's provider uses it", async (context) => {
  needsBubblewrap(context);
  const project = createProject(skillWith(CASES.slice(0, 1)));
  const model = await useAgents(project, ["codex"], () => ({ text: "Done." }));
  const refreshes = await serveLogins(project);
  project.env.OPENAI_API_KEY = project.env.OPENAI_BASE_URL = undefined;
  const files = EXPIRED.codex(model.url);
  project.write({
    ...files,
    "../home/.codex/work.config.toml": files["../home/.codex/config.toml"],
    "../home/.codex/config.toml": `model_provider = "b"
      model_providers.b = { name = "b", base_url = "${model.url}/v1", experimental_bearer_token = "other-key" }`,
  });
  const { cases } = await runOn(project, "codex:profile=work");
  expect(outcomes(cases), cases[0].reason).toEqual(["pass"]);
  expect([refreshes.length, model.requests[0].headers.authorization]).toEqual([1, "Bearer new-access"]);
});

test("Gemini CLI refreshes a Google login for the trial alone, which its commands cannot read", async (context) => {
  needsBubblewrap(context);
  const login = "../home/.gemini/oauth_creds.json";
  const project = createProject({
    ...skillWith(CASES.slice(0, 1)),
    [login]: { access_token: "old-access", refresh_token: "old-refresh", expiry_date: 1 },
  });
  const before = project.read(login);
  await useAgents(project, ["gemini"], () => ({ status: 500 }));
  const command = `cat ~/.gemini/oauth_creds.json ${join(project.root, login)}; echo ran-$((6*7))`;
  const replies = [{ functionCall: { name: "run_shell_command", args: { command } } }, { text: "Done." }];
  const asked: string[] = [];
  const refreshes = await serveLogins(project, async (request, response) => {
    const account = { expires_in: 9000, scope: "", currentTier: { id: "standard-tier" }, cloudaicompanionProject: "p" };
    if (!request.url?.includes("alt=sse"))
      return void response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(account));
    asked.push(`${request.headers.authorization} ${(await request.toArray()).join("")}`);
    const candidates = [{ content: { role: "model", parts: [replies.shift()] }, finishReason: "STOP" }];
    response.end(`data: ${JSON.stringify({ response: { candidates } })}\n\n`);
  });
  project.env.GEMINI_API_KEY = project.env.GOOGLE_GEMINI_BASE_URL = undefined;
  const { cases } = await runOn(project, "gemini");
  expect(outcomes(cases), cases[0].reason).toEqual(["pass"]);
  expect(asked[1].match(/(old|new)-(access|refresh)|ran-42/g)).toEqual(["new-access", "ran-42"]);
  expect([refreshes.length, project.read(login)]).toEqual([1, before]);
});
