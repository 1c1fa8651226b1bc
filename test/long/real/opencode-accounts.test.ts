// OpenCode 2's saved accounts, which it prefers to a key and which a trial cannot have.
import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { KEY, useAgents } from "../../support/agents.js";
import { needsBubblewrap, pinnedAgent } from "../../support/programs.js";
import { createProject, type Project, says, skillWith } from "../../support/project.js";

const DATA = ".local/share/opencode";
const FLAGS = ["--agent", "opencode", "--judge", "none", "--sandbox", "os", "--trials", "1", "--no-save"];
const accountFor = (integrationID: string) =>
  JSON.stringify([{ id: "cred_1", integrationID, label: "Mine", active: true, value: { type: "key", key: "saved" } }]);

async function setUp(context) {
  needsBubblewrap(context);
  const project = createProject(skillWith([{ prompt: "Go.", assertions: [says("Done")] }]));
  const model = await useAgents(project, ["opencode-2"], () => ({ text: "Done." }));
  const mine = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${model.url}/v1`, apiKey: KEY },
    models: { m: {} },
  };
  project.write({ "../home/.config/opencode/opencode.json": { model: "mine/m", provider: { mine } } });
  Object.assign(project.env, { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_PASSWORD: "dummy-password" });
  const billed = () => model.requests.splice(0).map(({ headers }) => headers.authorization);
  return { project, billed, run: () => project.cli("run", "--json", ...FLAGS) };
}

function plain({ root, env }: Project, args: string[], input = "", name = "opencode-2") {
  const running = promisify(execFile)(pinnedAgent(name), args, { cwd: root, env });
  running.child.stdin.end(input);
  return running;
}

const prompt = (project: Project) =>
  plain(project, ["run", "--standalone", "--title", "plain", "--model", "mine/m", "Go."]);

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

test("an account that is only in the database's log is found, while its server runs and after that has crashed", async (context) => {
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

test("a database that cannot be read stops the run", async (context) => {
  const { project, billed, run } = await setUp(context);
  project.write({ [`../home/${DATA}/opencode.db`]: "broken" });
  expect((await run()).stdout).toContain("could not be read (file is not a database)");
  expect(billed()).toEqual([]);
});
