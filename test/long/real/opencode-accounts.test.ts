// OpenCode's saved accounts, which it prefers to a key and which a trial cannot have.
import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { KEY, useAgents } from "../../support/agents.js";
import { listen, passOn, serveLogins } from "../../support/logins.js";
import { needsBubblewrap, pinnedAgent } from "../../support/programs.js";
import { createProject, type Project, says, skillWith } from "../../support/project.js";

const DATA = ".local/share/opencode";
const FLAGS = ["--agent", "opencode", "--judge", "none", "--sandbox", "os", "--trials", "1", "--no-save"];
const accountFor = (integrationID: string) =>
  JSON.stringify([{ id: "cred_1", integrationID, label: "Mine", active: true, value: { type: "key", key: "saved" } }]);

async function setUp(context, name = "opencode-2") {
  needsBubblewrap(context);
  const project = createProject(skillWith([{ prompt: "Go.", assertions: [says("Done")] }]));
  const model = await useAgents(project, [name], () => ({ text: "Done." }));
  const mine = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${model.url}/v1`, apiKey: KEY },
    models: { m: {} },
  };
  project.write({ "../home/.config/opencode/opencode.json": { model: "mine/m", provider: { mine } } });
  Object.assign(project.env, { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_PASSWORD: "dummy-password" });
  const billed = () => model.requests.splice(0).map(({ headers }) => headers.authorization);
  return { project, model, billed, run: (...more: string[]) => project.cli("run", "--json", ...FLAGS, ...more) };
}

function plain({ root, env }: Project, args: string[], input = "", name = "opencode-2") {
  const running = promisify(execFile)(pinnedAgent(name), args, { cwd: root, env });
  running.child.stdin.end(input);
  return running;
}

const prompt = (project: Project, model = "mine/m") =>
  plain(project, ["run", "--standalone", "--title", "plain", "--model", model, "Go."]);

/** The digests of the database's files, by name. */
function database({ home }: Project) {
  const names = readdirSync(join(home, DATA)).filter((name) => name.includes(".db"));
  const digest = (name: string) =>
    createHash("sha256")
      .update(readFileSync(join(home, DATA, name)))
      .digest("hex");
  return Object.fromEntries(names.map((name) => [name, digest(name)]));
}

test("a saved account stops the run and is not touched, and OPENCODE_DB chooses the key as it does in OpenCode", async (context) => {
  const { project, billed, run } = await setUp(context);
  await plain(project, ["auth", "import", "--standalone"], accountFor("mine"));
  await prompt(project);
  expect(billed()).toEqual(["Bearer saved"]);

  const before = database(project);
  const { code, stdout } = await run();
  expect(stdout).toMatch(/would bill your saved account.*OPENCODE_DB=:memory:/s);
  expect([code, billed(), database(project)]).toEqual([4, [], before]);

  project.env.OPENCODE_DB = ":memory:";
  await prompt(project);
  expect([(await run()).code, billed()]).toEqual([0, [`Bearer ${KEY}`, `Bearer ${KEY}`]]);
});

test("another provider's account does not stop the run", async (context) => {
  const { project, billed, run } = await setUp(context);
  await plain(project, ["auth", "import", "--standalone"], accountFor("anthropic"));
  project.write({ [`../home/${DATA}/auth.json`]: {} });
  const before = database(project);
  expect([(await run()).code, billed(), database(project)]).toEqual([0, [`Bearer ${KEY}`], before]);
});

test("an account that is only in the database's log is found, while its server runs, after a crash, and without the log's index", async (context) => {
  const { project, billed, run } = await setUp(context);
  const server = spawn(pinnedAgent("opencode-2"), ["serve", "--stdio", "--port", "0"], {
    cwd: project.root,
    env: project.env,
  });
  onTestFinished(() => void server.kill());
  const { url } = JSON.parse(String((await once(server.stdout, "data"))[0]));
  await plain(project, ["auth", "import", "--server", url], accountFor("mine"));
  expect(project.read(`../home/${DATA}/opencode.db`)).not.toContain("cred_1");
  expect((await run()).stdout).toContain("would bill your saved account");

  server.kill("SIGKILL");
  await once(server, "exit");
  const before = database(project);
  expect((await run()).stdout).toContain("would bill your saved account");
  expect([billed(), database(project)]).toEqual([[], before]);

  rmSync(join(project.home, DATA, "opencode.db-shm"));
  expect((await run()).stdout).toContain("would bill your saved account");
  expect(database(project)).toEqual({ ...before, "opencode.db-shm": undefined });
});

test("a login of version 1 that it has yet to take over stops the run", async (context) => {
  const { project, billed, run } = await setUp(context);
  await plain(project, ["session", "list"], "", "opencode");
  project.write({ [`../home/${DATA}/auth.json`]: { mine: { type: "api", key: "earlier" } } });
  const before = database(project);
  expect((await run()).stdout).toContain("yet to take over the logins of version 1");
  expect([billed(), database(project)]).toEqual([[], before]);
  await prompt(project);
  expect(billed()).toEqual(["Bearer earlier"]);
});

test.for(["opencode", "opencode-2"])("on %s, a database that cannot be read stops the run", async (name, context) => {
  const { project, billed, run } = await setUp(context, name);
  project.write({ [`../home/${DATA}/opencode.db`]: "broken" });
  expect((await run()).stdout).toMatch(/could not be read \(file is not a database\).*OPENCODE_DB=:memory:/s);
  expect(billed()).toEqual([]);
});

test.for([
  ["an empty log without its index", ""],
  ["a torn log without its index", "torn".repeat(2000)],
])("on version 1, a database with %s is read and not touched", async ([, log], context) => {
  const { project, billed, run } = await setUp(context, "opencode");
  await plain(project, ["session", "list"], "", "opencode");
  rmSync(join(project.home, DATA, "opencode.db-shm"), { force: true });
  project.write({ [`../home/${DATA}/opencode.db-wal`]: log });
  const before = database(project);
  const { code, stderr } = await run();
  expect([code, billed(), database(project)]).toEqual([0, [`Bearer ${KEY}`], before]);
  expect(stderr).not.toContain("could not be read");
});

const CLAUDE = "anthropic/claude-sonnet-4-6";
const answer = (response, body: object) =>
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));

/** A Console that serves Anthropic's models through its gateway, for a user who has a key of Anthropic's too. */
async function withConsole(context, policies: object[] = []) {
  const { project, model, run } = await setUp(context);
  const settings = { baseURL: "https://opencode.ai/v1" };
  const providers = { anthropic: { settings, models: { "claude-sonnet-4-6": { settings } } } };
  await serveLogins(project, (incoming, response) => {
    if (incoming.method === "POST") return passOn(incoming, response, model.url);
    const isKnown = incoming.url.endsWith("/api/v2/config") && /saved|console-key/.test(incoming.headers.authorization);
    return isKnown ? answer(response, { providers, policies }) : response.writeHead(404).end();
  });
  project.env.ANTHROPIC_API_KEY = KEY;
  const sent = () => model.requests.splice(0).map(({ headers }) => `${headers.host} ${headers["x-api-key"]}`);
  return { project, sent, run };
}

test("a provider that a Console's key supplies is reached and billed as in OpenCode", async (context) => {
  const { project, sent, run } = await withConsole(context);
  project.env.OPENCODE_API_KEY = "console-key";
  await prompt(project, CLAUDE);
  expect(sent()).toEqual(["opencode.ai console-key"]);
  const { code, stdout, stderr } = await run("--model", CLAUDE);
  expect([code, sent()], stdout).toEqual([0, ["opencode.ai console-key"]]);
  expect(stderr).toContain("OPENCODE_API_KEY");

  const anthropic = { options: { baseURL: "https://gateway.example.com/v1" } };
  project.write({ "../home/.config/opencode/opencode.json": { provider: { anthropic } } });
  await prompt(project, CLAUDE);
  await run("--model", CLAUDE);
  expect(sent()).toEqual(Array(2).fill("gateway.example.com console-key"));
});

test("a provider that a Console's policy forbids is not called", async (context) => {
  const { project, sent, run } = await withConsole(context, [
    { action: "provider.use", resource: "mine", effect: "deny" },
  ]);
  project.env.OPENCODE_API_KEY = "console-key";
  await expect(prompt(project)).rejects.toThrow();
  expect((await run()).stderr).toContain("Model unavailable: mine/m");
  expect(sent()).toEqual([]);
});

test("a saved Console account stops the run, even where the user's config has the provider's address and key", async (context) => {
  const { project, sent, run } = await withConsole(context);
  await plain(project, ["auth", "import", "--standalone"], accountFor("opencode"));
  await prompt(project, CLAUDE);
  expect(sent()).toEqual(["opencode.ai saved"]);
  expect((await run("--model", CLAUDE)).stdout).toMatch(/Console can supply any provider.*OPENCODE_DB=:memory:/s);
  expect(sent()).toEqual([]);

  const anthropic = { options: { baseURL: "https://gateway.example.com/v1", apiKey: KEY } };
  project.write({ "../home/.config/opencode/opencode.json": { provider: { anthropic } } });
  await prompt(project, CLAUDE);
  expect(sent()).toEqual(["gateway.example.com saved"]);
  const { stdout } = await run("--model", CLAUDE);
  expect(sent()).toEqual([]);
  expect(stdout).toContain("Console can supply any provider");

  project.env.OPENCODE_DB = ":memory:";
  await prompt(project, CLAUDE);
  await run("--model", CLAUDE);
  expect(sent()).toEqual(Array(2).fill(`gateway.example.com ${KEY}`));
});

test("a login at a company's server stops the run", async (context) => {
  const { project, model, run } = await setUp(context);
  const anthropic = { options: { baseURL: `${model.url}/v1`, apiKey: "{env:TOKEN}" } };
  const manifest = { auth: { command: ["true"], env: "TOKEN" }, config: { provider: { anthropic } } };
  const origin = await listen(createServer((_incoming, response) => answer(response, manifest)));
  await plain(project, ["session", "list"], "", "opencode");
  project.write({ [`../home/${DATA}/auth.json`]: { [origin]: { type: "wellknown", key: "TOKEN", token: "company" } } });
  await prompt(project, CLAUDE);
  project.env.ANTHROPIC_API_KEY = KEY;
  expect((await run("--model", CLAUDE)).stdout).toContain("a company's server can supply any provider");
  expect(model.requests.map(({ headers }) => headers["x-api-key"])).toEqual(["company"]);
});

test("on version 1, a Console's organization stops the run, and a database without one does not", async (context) => {
  const { project, billed, run } = await setUp(context, "opencode");
  const version1 = (...args: string[]) => plain(project, [...args, "--pure"], "", "opencode");
  await version1("session", "list");
  expect([(await run()).code, billed()]).toEqual([0, [`Bearer ${KEY}`]]);

  const answers = {
    code: { device_code: "d", user_code: "u", verification_uri_complete: "/", expires_in: 600, interval: 0 },
    token: { access_token: "saved", refresh_token: "r", token_type: "Bearer", expires_in: 9000 },
    user: { id: "user", email: "user@example.com" },
    orgs: [{ id: "org", name: "Ours" }],
    config: { config: { provider: { mine: { options: { apiKey: "{env:OPENCODE_CONSOLE_TOKEN}" } } } } },
  };
  const url = await listen(createServer(({ url }, response) => answer(response, answers[url.split("/").at(-1)] ?? {})));
  project.env.BROWSER = "true";
  await version1("console", "login", url);
  await version1("run", "--title", "plain", "Go.");
  expect(billed()).toEqual(["Bearer saved"]);
  const before = database(project);
  expect((await run()).stdout).toContain("Console can supply any provider");
  expect([billed(), database(project)]).toEqual([[], before]);

  const wrapper = join(project.bin, "opencode");
  rmSync(wrapper);
  const script = `#!/bin/sh\necho Welcome\nexec ${pinnedAgent("opencode")} --log-level ERROR "$@"\n`;
  writeFileSync(wrapper, script, { mode: 0o755 });
  expect((await run()).stdout).toContain("Console can supply any provider");
});
